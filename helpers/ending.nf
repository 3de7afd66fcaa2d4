// What happens once all tasks have ended and all files are published, or the run has been stopped.

// Unlocks the outdir. If everything was published, also deletes the outdir's "unfinished" mark, prints the summary,
// and sets the exit status to 1 if `summary.is_failure`. `metadata` is Nextflow's `workflow` object.
// `claim` (from claimOutdir) and `summary` (from CONSOLIDATION) are null if the run did not get that far.
def endRun(metadata, claim, summary) {
    escapeForStatistics(metadata)
    def is_all_published = metadata.success && summary
    if (is_all_published) {
        claim.mark.delete()
    }
    claim?.file?.close()

    if (is_all_published) {
        log.info("\n${summary.text}\n")
        if (summary.is_failure) {
            // The exit status becomes 1. An error() in a channel would do that too, but cuts publishing short.
            nextflow.Global.session.abort()
        }
    }
}

// Escapes `<` in the command line and the error report. They may hold a participant's text, and Nextflow's
// execution report inserts them as HTML.
def escapeForStatistics(metadata) {
    ['commandLine', 'errorReport'].each { name ->
        metadata[name] = metadata[name]?.replace('<', '&lt;')
    }
}
