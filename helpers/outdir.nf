// A run's hold on its outdir, so that it replaces no other run's results, and no run builds on half of its own.

include { filesIn ; pathOf } from './staging'

// This file names the run that writes the outdir. It is locked while that run is at work.
def claimFileName() {
    return '.epic-bench-run'
}

// This file lies in the outdir until everything is published. A later run refuses results that still have it.
def unfinishedMarkName() {
    return '.epic-bench-unfinished'
}

// Locks the outdir, and marks it as unfinished. Returns either the `faults` that stop the run, or the open
// `file` that holds the lock and the `mark`. The system lifts the lock when the run ends, however that happens.
def claimOutdir(outdir_text, run_digest, result_paths) {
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

    // -resume keeps the session's id whatever else it changes, so a run is known by its plan's digest too.
    def this_run = "${workflow.sessionId} ${run_digest}".toString()
    def last_run = claim.readLine()
    def results = resultsAt(result_paths)
    if (results && last_run != this_run) {
        return [faults: [lossOf(results.first(), last_run)]]
    }

    def mark = outdir.resolve(unfinishedMarkName())
    mark.text = 'The run that writes here has not published all its results. Repeat its command with -resume.\n'
    claim.setLength(0)
    claim.writeBytes("${this_run}\n")
    return [faults: [], file: claim, mark: mark]
}

// The files that are at these paths, or two levels down in those that are folders. A stub run's are empty.
def resultsAt(paths) {
    return paths
        .collect { text -> pathOf(text) }
        .collectMany { path -> path.isDirectory() ? filesIn(path, 2) : [path] }
        .findAll { path -> path.exists() && path.size() > 0 }
}

// The fault that this result would be lost. `last_run` is the line in the claim's file, or null.
def lossOf(result, last_run) {
    def sentences = [
        "${result} is a result of another run, and would be lost.",
        'Choose a new --outdir; to rank among those results, give their folder as --assess_dir.',
    ]
    if (last_run) {
        def session = last_run.tokenize(' ').first()
        sentences.add("To continue that run, repeat its command with -resume ${session}.")
    }
    return sentences.join(' ')
}
