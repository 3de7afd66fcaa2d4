// A run's lock on its outdir. It keeps a run from replacing another run's results, and marks results that are
// only partly published, so that no later run builds on them.

include { filesIn ; pathOf } from './staging'

// The name of the claim file, which identifies the run that writes the outdir, and is locked while that run lasts.
def claimFileName() {
    return '.epic-bench-run'
}

// The name of the file that lies in the outdir until everything is published. Later runs refuse results that have it.
def unfinishedMarkName() {
    return '.epic-bench-unfinished'
}

// Locks the outdir and marks it as unfinished. Returns the open `file` that holds the lock, the path of the `mark`,
// and no `faults`. Returns only `faults` if another run holds the lock or has left results at `result_paths`.
// It does the same if this run has finished before, and one of its `uploads`, which are paths, has gone since.
// The operating system releases the lock when the run ends, however that happens.
def claimOutdir(outdir_text, run_digest, result_paths, uploads) {
    def outdir = java.nio.file.Files.createDirectories(pathOf(outdir_text))
    def claim = new RandomAccessFile(outdir.resolve(claimFileName()).toFile(), 'rw')
    try {
        if (!claim.getChannel().tryLock()) {
            return [faults: ["Another run is at work in --outdir ${outdir}. Choose another."]]
        }
    }
    catch (IOException _fault) {
        log.warn("${outdir} is on a file system without locks. Start no other run into it.")
    }

    // -resume keeps the session's id even if the parameters have changed, so the plan's digest is compared too.
    def this_run = "${workflow.sessionId} ${run_digest}".toString()
    def last_run = claim.readLine()
    def results = resultsAt(result_paths)
    if (results && last_run != this_run) {
        return [faults: [overwriteFault(results.first(), last_run)]]
    }

    def mark = outdir.resolve(unfinishedMarkName())
    // The claim file's second line lists the uploads that the last launch had.
    def last_uploads = new groovy.json.JsonSlurperClassic().parseText(claim.readLine() ?: '[]')
    def gone = last_uploads.find { text -> !pathOf(text).exists() }
    if (results && gone && !mark.exists()) {
        return [faults: [goneUploadFault(gone, outdir)]]
    }

    mark.text = 'The run that writes here has not published all its results. Repeat its command with -resume.\n'
    claim.setLength(0)
    claim.writeBytes("${this_run}\n${groovy.json.JsonOutput.toJson(uploads)}\n")
    return [faults: [], file: claim, mark: mark]
}

// Returns the paths, as text, of the files that lie at the inputs of the plan's entries.
def uploadsOf(plan) {
    return plan.entries
        .findAll { entry -> entry.input_path }
        .collect { entry -> pathOf(entry.input_path) }
        .collectMany { path -> path.isDirectory() ? filesIn(path, plan.folder_depth) : [path] }
        .findAll { path -> path.exists() }
        .collect { path -> path.toString() }
}

// The message that resuming a finished run would refuse the entry whose `upload` has gone.
def goneUploadFault(upload, outdir) {
    def sentences = [
        "The run in ${outdir} has finished, and its upload ${upload} has gone since, so -resume would lose its scores.",
        'Nothing was changed. To go on, give that outdir as --assess_dir, and choose a new --outdir.',
    ]
    return sentences.join(' ')
}

// Returns the files at these paths, looking two levels deep into folders. Empty files, as from -stub-run, are left out.
def resultsAt(paths) {
    return paths
        .collect { text -> pathOf(text) }
        .collectMany { path -> path.isDirectory() ? filesIn(path, 2) : [path] }
        .findAll { path -> path.exists() && path.size() > 0 }
}

// The message that the file `result` would be overwritten. `last_run` is the claim file's line, or null if it is empty.
def overwriteFault(result, last_run) {
    def sentences = [
        "${result} is a result of another run, and would be lost.",
        'Choose a new --outdir, and a new --otherdir if you give one.',
        'To rank among those results, give their outdir as --assess_dir.',
    ]
    if (last_run) {
        def session = last_run.tokenize(' ').first()
        sentences.add("To continue that run, repeat its command with -resume ${session}.")
    }
    return sentences.join(' ')
}
