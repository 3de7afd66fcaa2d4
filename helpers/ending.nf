// What happens once all tasks have ended and all files are published, or the run has been stopped.

// Lifts the claim on the outdir, and prints the summary. Either is null if the run did not get that far.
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

// Nextflow's own report takes these as HTML, and they may hold a participant's text.
def escapeForStatistics(metadata) {
    ['commandLine', 'errorReport'].each { name ->
        metadata[name] = metadata[name]?.replace('<', '&lt;')
    }
}
