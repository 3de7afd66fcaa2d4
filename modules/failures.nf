// One entry's failure does not stop the others. It is noted beside the tasks, so that -resume tries it again.

include { filesIn ; jsonBytes } from './staging'

def failureFolder(entry) {
    workflow.workDir.resolve("failures/${workflow.sessionId}-${workflow.runName}/${entry.key}")
}

def noteFailure(entry, status, reason) {
    def note = jsonBytes([participant_id: entry.name, status: status, reason: reason])
    failureFolder(entry).mkdirs()
    failureFolder(entry).resolve("${note.sha256()}.json").setBytes(note)
}

def failuresOf(entry) {
    failureFolder(entry).exists() ? filesIn(failureFolder(entry), 1) : []
}

def textOf(task, name) {
    def path = task.workDir?.resolve(name)
    path?.exists() ? path.getText('UTF-8').trim() : ''
}

// By the kernel or the scheduler, for memory or time. A task that left no exit status has the largest integer.
def wasKilled(task) {
    task.exitStatus in [137, 140, 143, Integer.MAX_VALUE] || textOf(task, 'predictor.exit') == '137'
}

def retryOrFinish(task) {
    // The scheduler refused the job. That is no entry's fault, and under any other strategy Nextflow waits for ever.
    if (task.previousException?.message?.startsWith('Error submitting process')) {
        return 'terminate'
    }
    wasKilled(task) && task.attempt <= 2 ? 'retry' : 'finish'
}

def retryOrNote(task, entry, challenge, status) {
    if (retryOrFinish(task) != 'finish') {
        return retryOrFinish(task)
    }
    def said = textOf(task, '.command.err') ?: textOf(task, '.command.log') ?: task.previousException?.message ?: ''
    def isExplained = said.find('(?m)^Error: ') != null
    def ending = said.replaceFirst('(?ms)\\A.*?^Error: ', '').readLines().takeRight(25).join('\n')
    def what = wasKilled(task) ? "was killed ${task.attempt} times, last with ${task.memory} and ${task.time}" : 'failed'
    def reason = isExplained && !wasKilled(task) ? ending : "The task ${task.process} ${what}. ${ending}"
    if (textOf(task, 'predictor.log')) {
        log.warn("The Predictor's whole log is ${task.workDir.resolve('predictor.log')}")
    }
    noteFailure(entry, isExplained && !wasKilled(task) ? status : 'interrupted', "${challenge}: ${reason}".trim())
    'ignore'
}
