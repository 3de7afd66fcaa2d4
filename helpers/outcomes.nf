// How tasks ended. A task that can explain its failure exits with 0, and gives the reason in outcome.json.

include { readJson ; storedText } from './staging'

// Takes a channel of outcome.json files, and returns a channel of their copies in the work folder.
// An outcome with `retry` has its original deleted. An outcome with errors and no participant is no entry's fault,
// and stops the run.
def recordOutcomes(ch_outcomes) {
    return ch_outcomes.map { path ->
        def outcome = readJson(path)
        def copy = storedText(path.text)
        if (outcome.retry) {
            // -resume runs a task again if one of its outputs is missing.
            path.delete()
        }
        if (outcome.errors && !outcome.participant) {
            error((['Nothing was ranked.'] + outcome.errors).join('\n'))
        }
        copy
    }
}
