// One entry's failure does not stop the others. It is noted beside the tasks, so that -resume tries it again.

include { filesIn ; jsonOf } from './staging'

def failureFolder(meta) {
    workflow.workDir.resolve("failures/${workflow.sessionId}-${workflow.runName}/${meta.key}")
}

def noteFailure(meta, status, reason) {
    def note = jsonOf([participant_id: meta.participant, status: status, reason: reason])
    failureFolder(meta).mkdirs()
    failureFolder(meta).resolve("${note.sha256()}.json").setText(note, 'UTF-8')
}

def failuresOf(meta) {
    filesIn(failureFolder(meta), 1)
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

// A task that knows why it fails says so in failure.txt. Only then can the fault be the entry's, with this `status`.
def retryOrNote(task, meta, status) {
    if (retryOrFinish(task) != 'finish') {
        return retryOrFinish(task)
    }
    def said = textOf(task, 'failure.txt')
    def what = wasKilled(task) ? "was killed ${task.attempt} times, last with ${task.memory} and ${task.time}" : "failed with exit status ${task.exitStatus}"
    def isExplained = said && !wasKilled(task)
    def isEntrysFault = isExplained && !task.workDir.resolve('unreachable').exists()
    noteFailure(meta, isEntrysFault ? status : 'interrupted', "${meta.challenge_id}: ${isExplained ? '' : "The task ${task.process} ${what}. "}${said}".trim())
    if (!isExplained || textOf(task, 'predictor.log')) {
        log.warn("The whole log is ${task.workDir?.resolve(isExplained ? 'predictor.log' : '.command.log')}")
    }
    'ignore'
}
