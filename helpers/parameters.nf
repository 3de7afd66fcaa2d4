// How the run was launched, for the task PLAN to check against nextflow_schema.json.

include { filesIn ; isReadable ; jsonOf ; pathOf ; storedText ; unsafeCharacterOf } from './staging'

def groups() {
    new groovy.json.JsonSlurper().parseText(workflow.projectDir.resolve('nextflow_schema.json').text)['$defs'].values()
}

def usage() {
    def lines = groups().collectMany { group ->
        ["\n${group.title}:"] + group['properties'].collect { name, rule ->
            "  --${name.padRight(22)} ${rule.description}${rule['default'] in [null, false] ? '' : ' [' + rule['default'] + ']'}"
        }
    }
    """\
    EPIC Bench ${workflow.manifest.version}: ${workflow.manifest.description}.

    nextflow run . -profile PROFILE --input ENTRY --participant_id NAME --public_ref_dir DIR --goldstandard_dir DIR

    Profiles: apptainer, singularity or docker, or none for the Python on PATH; slurm; test for the demo's data.
    Parameters may also be given in a -params-file.
    """.stripIndent(true) + lines.join('\n')
}

def launchRecord(given, uploads) {
    def paths = groups().collectMany { group -> group['properties'].findAll { name, rule -> rule.format && given[name] }.keySet() }
        .collectEntries { name -> [name, described(pathOf(given[name].toString()), name in ['public_ref_dir', 'goldstandard_dir'])] }
    // YAML makes a date of 2026-01-31, which must not pass for the text that it would be written as.
    def parameters = given.collectEntries { name, value -> [name, value instanceof Date ? [date: value] : value] }
    def launch = [nextflow: workflow.nextflow.version.toString(), engine: workflow.containerEngine ?: 'none', revision: workflow.commitId ?: 'local']
    storedText(jsonOf([parameters: parameters, paths: paths, launch: launch, uploads: uploads.collect { path -> path.toString() }]))
}

// A task sees only what is staged for it, so it is told what is at a path.
def described(path, withFiles) {
    [
        path: path.toString(),
        real: path.toFile().canonicalPath,
        kind: path.isDirectory() ? 'folder' : (path.exists() ? 'file' : null),
        is_readable: isReadable(path),
        is_writable: canCreate(path.isDirectory() ? path : path.parent),
        unsafe: path.exists() ? unsafeCharacterOf(path) : null,
        files: withFiles ? filesIn(path, 3).findAll { inner -> isReadable(inner) }.collect { inner -> described(inner, false) } : [],
    ]
}

def canCreate(folder) {
    folder.exists() ? folder.isDirectory() && java.nio.file.Files.isWritable(folder) : canCreate(folder.parent)
}

// Nextflow's own report takes these as HTML, and they may hold a participant's text.
def escapeForStatistics(metadata) {
    ['commandLine', 'errorReport'].each { name -> metadata[name] = metadata[name]?.replace('<', '&lt;') }
}
