// What an entry's input is: files to check, a Predictor to ask, or a reason to refuse it.

include { filesIn ; isReadable ; pathOf ; stageable ; versionOf } from './staging'

// One for each of the entry's challenges, with a `sent` path, a `predictor` or a `refusal`.
def casesOf(entry, plan) {
    def common = entry.files ? null : (plan.has_many ? listedInput(entry.input, plan) : loneInput(plan))
    entry.challenges.collect { id ->
        (common ?: standingInput(entry.files[id], plan)) + [meta: [participant: entry.participant, key: entry.key, challenge_id: id]]
    }
}

def loneInput(plan) {
    if (plan.settings.input) {
        return admitted(pathOf(plan.settings.input), plan)
    }
    if (plan.image) {
        return predictorOf('docker', plan.image, plan.image, plan)
    }
    log.info("The Predictor has ${plan.settings.startup_timeout.toLong()} s to answer at its URL; see --startup_timeout.")
    // Nothing shows that the same model still answers there, so no other run takes over what this one was told.
    predictorOf('url', plan.settings.predictor, workflow.runName, plan)
}

def listedInput(text, plan) {
    if (!text) {
        return [refusal: 'Its input is empty.']
    }
    if (text.contains('://')) {
        return [refusal: "Its input must be a local path, not '${text}'. Only --predictor takes a URL or a Docker image."]
    }
    def path = pathOf(plan.settings.participants).resolveSibling(text)
    isReadable(path) ? admitted(path, plan) : [refusal: "Its input ${text} does not exist or cannot be read. Paths start from the table's folder."]
}

def standingInput(standing, plan) {
    if (!standing) {
        return [refusal: 'Its scores have no file on record. Enter the file again first.']
    }
    def recorded = pathOf(standing.path)
    def path = isReadable(recorded) ? recorded : movedWith(pathOf(plan.settings.rescore).toRealPath(), recorded)
    path
        ? admitted(path, plan) + [sha256: standing.sha256]
        : [refusal: "${recorded} has gone, or cannot be read. ${plan.settings.uploads ? 'No file in --uploads has its checksum.' : 'If it has moved, give its folder as --uploads.'}"]
}

// A file that moved with the outdir has kept the end of its path, below some folder that holds both. The checksum confirms it.
def movedWith(outdir, recorded) {
    def folders = (outdir.nameCount..1).collect { count -> outdir.root.resolve(outdir.subpath(0, count)) }
    def ends = (0..<recorded.nameCount).collect { start -> recorded.subpath(start, recorded.nameCount) }
    ends.collectMany { end -> folders.collect { folder -> folder.resolve(end) } }.find { path -> isReadable(path) }
}

def admitted(path, plan) {
    if (path.name.toLowerCase().endsWith('.sif')) {
        return workflow.containerEngine == 'docker'
            ? [refusal: "${path.name} is an Apptainer image, and this run has Docker. Send a submission, or use -profile apptainer."]
            : predictorOf('sif', path.toRealPath().toString(), versionOf(path), plan)
    }
    def files = path.isDirectory() ? plan.challenges.keySet().collectMany { id -> membersFor(path, id) } : [path] + weightsOf(path)
    def link = files.find { member -> member.name.toLowerCase().endsWith('.onnx.data') && java.nio.file.Files.isSymbolicLink(member) }
    if (link) {
        return [refusal: "${link.name} is a link. Put the weights themselves beside the network."]
    }
    def unusable = files.find { member -> !isReadable(member) || member.toRealPath().toString() in plan.secrets }
    unusable ? [refusal: "${unusable.name} cannot be read, or leads to the gold standard. Send the file itself."] : [sent: path]
}

def predictorOf(kind, source, version, plan) {
    def started = [arguments: plan.settings.predictor_args ?: '', network: plan.settings.predictor_network, gpu: plan.settings.predictor_gpu]
    [predictor: [kind: kind, source: source, version: version] + started]
}

// It runs inside its task, on the CPU, so nothing is started for it.
def onnxModel() {
    [kind: 'onnx', source: '', arguments: '', network: false, gpu: false]
}

def weightsOf(path) {
    def real = path.toRealPath()
    [real.resolveSibling("${real.name}.data")].findAll { weights -> real.name.toLowerCase().endsWith('.onnx') && weights.exists() }
}

def membersFor(folder, challenge) {
    filesIn(folder, 4).findAll { member -> folder.relativize(member).toString().toLowerCase().contains(challenge.toLowerCase()) }
}

// A lone file; or of a folder, the files that may be the challenge's, and their names for the check to choose from.
def sentFor(path, challenge) {
    def fields = [sent: path.toRealPath().toString()]
    if (!path.isDirectory()) {
        return [fields: fields, files: [[stageable(path)], weightsOf(path).collect { weights -> stageable(weights) }]]
    }
    def members = membersFor(path, challenge)
    def others = members ? [] : filesIn(path, 4).take(20)
    def names = [members: members, others: others].collectEntries { key, paths -> [key, paths.collect { member -> path.relativize(member).toString() }] }
    [fields: fields + names, files: [[], members.collect { member -> stageable(member) }]]
}
