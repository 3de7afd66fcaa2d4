// The inputs of the process PLAN, which checks the parameters. `given` is `params`, as Nextflow read them.

include { filesIn ; isReadable ; pathOf ; storedJson } from './staging'

// Returns PLAN's task.json, which has the fields of the class MakePlan in tasks/planning.py.
// `paths` says what lies at each path parameter, and `uploads` are the files in --uploads.
def launchRecord(given, paths, uploads) {
    // YAML reads 2026-01-31 as a Date, which JSON would turn into other text. It is wrapped, so that PLAN refuses it.
    def parameters = given.collectEntries { name, value -> [name, value instanceof Date ? [date: value] : value] }
    def launch = [
        nextflow: workflow.nextflow.version.toString(),
        engine: workflow.containerEngine ?: 'none',
        revision: workflow.commitId ?: 'local',
    ]
    return storedJson(
        [
            parameters: parameters,
            paths: paths,
            launch: launch,
            run_name: workflow.runName,
            uploads: uploads.collect { path -> path.toString() },
            withdraw_count: workflow.commandLine.count(' --withdraw'),
        ]
    )
}

// Returns [the CSV in --participants], or [] if that is not given or is no readable file. PLAN reports a bad path.
def participantsTable(given) {
    if (!given.participants) {
        return []
    }
    def table = pathOf(given.participants.toString())
    return isReadable(table) && !table.isDirectory() ? [table] : []
}

// Returns the readable files in --uploads, or [] without that parameter. PLAN searches them for the files behind
// earlier scores. Files in the work folder are left out, since they are temporary copies.
def uploadsToSearch(given) {
    if (!given.uploads) {
        return []
    }
    def depth = 6
    return filesIn(pathOf(given.uploads.toString()), depth)
        .findAll { path -> isReadable(path) }
        .findAll { path -> !path.normalize().startsWith(workflow.workDir) }
}
