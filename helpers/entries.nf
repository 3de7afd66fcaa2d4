// What an entry's input is: files to check, a Predictor to ask, or a reason to refuse it.

include { noteFailure } from './failures'
include { filesIn ; isReadable ; jsonOf ; pathOf ; stageable ; storedText ; versionOf } from './staging'

def singleEntry(plan) {
    def meta = [participant: plan.settings.participant_id, key: 'entry']
    def source = plan.settings.predictor
    if (!source) {
        return admitted(meta, pathOf(plan.settings.input), plan)
    }
    if (plan.image) {
        return predictorEntry(meta, 'docker', plan.image, plan.image, plan)
    }
    log.info("The Predictor has ${plan.settings.startup_timeout.toLong()} s to answer at its URL; see --startup_timeout.")
    // What answers there may have changed since the last run, so it is probed again.
    predictorEntry(meta, 'url', source, workflow.runName, plan)
}

// Paths in the table start from its folder.
def listedEntry(row, plan) {
    def meta = [participant: row.participant_id, key: row.key]
    if (!row.input) {
        return refused(meta, 'Its input is empty.')
    }
    if (row.input.contains('://')) {
        return refused(meta, "Its input must be a local path, not '${row.input}'. Only --predictor takes a URL or a Docker image.")
    }
    def path = pathOf(plan.settings.participants).resolveSibling(row.input)
    isReadable(path) ? admitted(meta, path, plan) : refused(meta, "Its input ${row.input} does not exist or cannot be read. Paths start from the table's folder.")
}

// Its files lie apart, so each challenge has an input of its own.
def standingEntry(row, plan) {
    def meta = [participant: row.participant_id, key: row.key]
    def inputs = row.files.collectEntries { id, standing ->
        if (!standing) {
            return [id, refused(meta, "${id}: Its scores have no file on record; release 0.1.0 recorded none. Enter the file again first.")]
        }
        def path = pathOf(standing.path)
        [id, isReadable(path) ? admitted(meta, path, plan) + [sha256: standing.sha256] : refused(meta, "${id}: ${path} has gone, or cannot be read.")]
    }
    [meta: meta, inputs: inputs]
}

def challengesOf(entry, plan) {
    (entry.inputs ?: plan.challenges).keySet().sort()
}

def caseOf(entry, challenge) {
    (entry.inputs ? entry.inputs[challenge] : entry) + [meta: entry.meta + [challenge_id: challenge]]
}

def admitted(meta, path, plan) {
    if (path.name.toLowerCase().endsWith('.sif')) {
        return workflow.containerEngine == 'docker'
            ? refused(meta, "${path.name} is an Apptainer image, and this run has Docker. Send a submission, or use -profile apptainer.")
            : predictorEntry(meta, 'sif', path.toRealPath().toString(), versionOf(path), plan)
    }
    def files = path.isDirectory() ? plan.challenges.keySet().collectMany { id -> membersFor(path, id) } : [path]
    def unusable = files.find { member -> !isReadable(member) || member.toRealPath().toString() in plan.secrets }
    unusable ? refused(meta, "${unusable.name} cannot be read, or leads to the gold standard. Send the file itself.") : [meta: meta, sent: path]
}

def predictorEntry(meta, kind, source, version, plan) {
    def started = [arguments: plan.settings.predictor_args ?: '', network: plan.settings.predictor_network, gpu: plan.settings.predictor_gpu]
    [meta: meta, predictor: [kind: kind, source: source, version: version] + started]
}

// It runs inside its task, so nothing is started for it.
def onnxModel() {
    [kind: 'onnx', source: '', arguments: '', network: false, gpu: false]
}

def refused(meta, reason) {
    noteFailure(meta, 'corrupted', reason)
    [meta: meta]
}

def membersFor(folder, challenge) {
    filesIn(folder, 4).findAll { member -> folder.relativize(member).toString().toLowerCase().contains(challenge.toLowerCase()) }
}

// A lone file; or of a folder, the files that may be the challenge's, and a listing from which the check chooses.
def sentFor(path, challenge) {
    if (!path.isDirectory()) {
        return [[stageable(path)], [], []]
    }
    def members = membersFor(path, challenge)
    def others = members ? [] : filesIn(path, 4).take(20)
    def listing = [staged: members, others: others].collectEntries { key, paths -> [key, paths.collect { member -> path.relativize(member).toString() }] }
    [[], members.collect { member -> stageable(member) }, [storedText(jsonOf(listing))]]
}
