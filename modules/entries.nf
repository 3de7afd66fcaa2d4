// What an entry's input is: files to check, a Predictor to ask, or a reason to refuse it.

include { noteFailure } from './failures'
include { dockerImageId } from './images'
include { stopFor } from './parameters'
include { filesIn ; stageable ; storedFiles ; versionOf } from './staging'

def singleEntry(settings) {
    def entry = [name: settings.participant_id, key: 'entry']
    if (settings.input) {
        return admitted(entry, settings.input, settings)
    }
    if (settings.predictor.matches('(?i)https?://.*')) {
        log.info("The Predictor has ${settings.startup_timeout.toLong()} s to answer at its URL; see --startup_timeout.")
        // What answers there may have changed since the last run, so it is probed again.
        return [entry: entry, predictor: [kind: 'url', source: settings.predictor, version: workflow.runName]]
    }
    if (settings.predictor.toLowerCase().endsWith('.sif') || workflow.containerEngine != 'docker') {
        stopFor(["--predictor ${settings.predictor}: a URL starts with http:// or https://, a Docker image needs -profile docker, and a .sif goes in --input."])
    }
    def id = dockerImageId(settings.predictor, '--predictor', 'Pull or build it first.')
    [entry: entry, predictor: [kind: 'docker', source: id, version: id]]
}

// Paths in the table start from its folder.
def listedEntry(row, settings) {
    def entry = [name: row.participant_id, key: row.key]
    if (!row.input) {
        return refused(entry, 'Its input is empty.')
    }
    if (row.input.contains('://')) {
        return refused(entry, "Its input must be a local path, not '${row.input}'. Only --predictor takes a URL or a Docker image.")
    }
    def path = settings.participants.resolveSibling(row.input)
    if (!java.nio.file.Files.isReadable(path)) {
        return refused(entry, "Its input ${row.input} does not exist or cannot be read. Paths start from the table's folder.")
    }
    admitted(entry, path, settings)
}

def admitted(entry, path, settings) {
    if (path.name.toLowerCase().endsWith('.sif')) {
        return workflow.containerEngine == 'docker'
            ? refused(entry, "${path.name} is an Apptainer image, and this run has Docker. Send a submission, or use -profile apptainer.")
            : [entry: entry, predictor: [kind: 'sif', source: path.toRealPath().toString(), version: versionOf(path)]]
    }
    def files = path.isDirectory() ? filesIn(path, 1).findAll { member -> member.name.matches('(?i).*[.](txt|gz)') } : [path]
    def secrets = secretFiles(settings)
    def unusable = files.find { member -> !java.nio.file.Files.isReadable(member) || member.toRealPath() in secrets }
    if (unusable) {
        return refused(entry, "${unusable.name} cannot be read, or leads to the gold standard. Send the file itself.")
    }
    [entry: entry, sent: path]
}

def refused(entry, reason) {
    noteFailure(entry, 'corrupted', reason)
    [entry: entry]
}

def secretFiles(settings) {
    def folders = settings.goldstandard_dir.toFile().list().collectMany { id ->
        ['ground_truth', 'scoring'].collect { name -> settings.goldstandard_dir.resolve(id).resolve(name) }
    }
    folders.findAll { folder -> folder.toFile().list() }.collectMany { folder -> filesIn(folder, 1) }.collect { path -> path.toFile().canonicalFile.toPath() }
}

// Of a folder, only the challenge's file is staged. Without one, the check gets the other names to quote.
def sentFor(path, challenge) {
    if (!path.isDirectory()) {
        return [stageable(path)]
    }
    def own = filesIn(path, 1).findAll { member -> ['.txt.gz', '.txt', '.gz'].any { ending -> member.name.equalsIgnoreCase(challenge + ending) } }
    def others = path.toFile().list().findAll { name -> !path.resolve(name).isDirectory() || !name.toLowerCase().startsWith(challenge.toLowerCase() + '.') }
    own.collect { member -> stageable(member) } ?: [storedFiles(others.sort().take(10).collectEntries { name -> [name, ''.bytes] })]
}
