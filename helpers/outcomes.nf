// How tasks ended. A task that can explain its failure ends well and says so, in outcome.json.

include { jsonOf ; readJson ; storedText } from './staging'

// Takes a process's results. An error that belongs to no entry stops the run.
def ended(results) {
    results.map { result ->
        def outcome = readJson(result[1])
        def record = storedText(result[1].text)
        if (outcome.retry) {
            // -resume runs a task again if one of its outputs is missing.
            result[1].delete()
        }
        if (outcome.errors && !outcome.participant) {
            error((['Nothing was ranked.'] + outcome.errors).join('\n'))
        }
        [meta: result[0], outcome: outcome, record: record, files: result.drop(2).flatten().sort { path -> path.name }]
    }
}

def passed(tasks) {
    tasks.filter { one -> !one.outcome.errors }
}

def refusedOutcome(meta, reason) {
    storedText(jsonOf([participant: meta.participant, status: 'corrupted', errors: [reason]]))
}

// All of a channel's files as one item, in an order that -resume finds again.
def together(files) {
    files.toSortedList().map { all -> [all] }
}
