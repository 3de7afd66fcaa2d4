// How the run was launched: the help text, and the inputs of the task PLAN, which checks the parameters.

include { describe } from './host'
include { filesIn ; isReadable ; pathOf ; storedJson } from './staging'

// The groups of parameters in nextflow_schema.json, each with a title and properties, in their order there.
def parameterGroups() {
    def schema = new groovy.json.JsonSlurper().parseText(workflow.projectDir.resolve('nextflow_schema.json').text)
    return schema['$defs'].values()
}

// The text that --help prints.
def usage() {
    def introduction = """\
    EPIC Bench ${workflow.manifest.version}: ${workflow.manifest.description}.

    nextflow run . -profile PROFILE --input ENTRY --participant_id NAME --public_ref_dir DIR --goldstandard_dir DIR

    Profiles: apptainer, singularity or docker, or none for the Python on PATH; slurm; test for the demo's data.
    Parameters may also be given in a -params-file.
    """
    def lines = parameterGroups().collectMany { group ->
        ["\n${group.title}:"] + group['properties'].collect { name, rule -> usageOf(name, rule) }
    }
    return introduction.stripIndent(true) + lines.join('\n')
}

// One parameter's line of the help text, which ends with its default if it has one worth showing.
def usageOf(name, rule) {
    def line = "  --${name.padRight(22)} ${rule.description}"
    return rule['default'] in [null, false] ? line : "${line} [${rule['default']}]"
}

// The task.json of PLAN: the parameters, what lies at those that are paths, and which Nextflow this is.
def launchRecord(given, uploads) {
    // YAML makes a date of 2026-01-31, which must not pass for the text that it would be written as.
    def parameters = given.collectEntries { name, value -> [name, value instanceof Date ? [date: value] : value] }
    def launch = [
        nextflow: workflow.nextflow.version.toString(),
        engine: workflow.containerEngine ?: 'none',
        revision: workflow.commitId ?: 'local',
    ]
    return storedJson(
        [
            parameters: parameters,
            paths: describePaths(given),
            launch: launch,
            run_name: workflow.runName,
            uploads: uploads.collect { path -> path.toString() },
        ]
    )
}

// What lies at each parameter that is a path, by the parameter's name.
def describePaths(given) {
    def path_names = parameterGroups().collectMany { group ->
        group['properties'].findAll { name, rule -> rule.format && given[name] }.keySet()
    }
    // The reference folders' files are listed, down to <challenge>/<folder>/<file>, for PLAN to choose from.
    def depths = [public_ref_dir: 3, goldstandard_dir: 3]
    return path_names.collectEntries { name -> [name, describe(pathOf(given[name].toString()), depths[name] ?: 0)] }
}

// A list of the file in --participants, or an empty one if there is none to stage. PLAN says what is wrong.
def participantsTable(given) {
    if (!given.participants) {
        return []
    }
    def table = pathOf(given.participants.toString())
    return isReadable(table) && !table.isDirectory() ? [table] : []
}

// The files in --uploads, among which PLAN looks for standing files. Those in the work folder are only copies.
def uploadsToSearch(given) {
    if (!given.uploads) {
        return []
    }
    def depth = 6
    return filesIn(pathOf(given.uploads.toString()), depth)
        .findAll { path -> isReadable(path) }
        .findAll { path -> !path.normalize().startsWith(workflow.workDir) }
}
