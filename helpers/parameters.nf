// How the run was launched, for the task PLAN to check against schemas/parameters.json.

include { dockerImage } from './images'
include { lockFaults } from './publishing'
include { earlierResults ; warnOfReplacing } from './results'
include { filesIn ; isReadable ; jsonOf ; pathOf ; readJson ; storedText ; unsafeCharacterOf } from './staging'

def rules() {
    new groovy.json.JsonSlurper().parseText(workflow.projectDir.resolve('schemas/parameters.json').text)['properties']
}

def usage() {
    def lines = rules().collect { name, rule ->
        "  --${name.padRight(22)} ${rule.description}${rule['default'] in [null, false] ? '' : ' [' + rule['default'] + ']'}"
    }
    """\
    EPIC Bench ${workflow.manifest.version}: ${workflow.manifest.description}.

    nextflow run . -profile PROFILE --input ENTRY --participant_id NAME --public_ref_dir DIR --goldstandard_dir DIR

    Profiles: apptainer, singularity or docker, or none for the Python on PATH; slurm; test for the demo's data.
    Parameters, also by -params-file:
    """.stripIndent(true) + lines.join('\n')
}

def launchRecord(given) {
    def forms = rules().collectEntries { name, rule -> [name, rule.format] }
    def parameters = given.collectEntries { name, value ->
        def items = value instanceof List ? value : [value].findAll { item -> item != null }
        def wasText = items.every { item -> item instanceof CharSequence }
        // The old parser makes 7 of `007`, so the text is taken back from the command line.
        def typed = wasText ? [] : workflow.commandLine.findAll("--\\Q${name}\\E[= ](-?[0-9.]+|(?i:true|false))(?= |\$)") { _all, text -> text }
        def texts = typed ? [typed.last()] : items.collect { item -> item.toString() }
        def text = texts.join(' ')
        [name, [text: text, items: texts, was_text: wasText] + (text && forms[name] ? described(pathOf(text), name in ['public_ref_dir', 'goldstandard_dir']) : [:])]
    }
    def run = [nextflow: workflow.nextflow.version.toString(), engine: workflow.containerEngine ?: 'none', revision: workflow.commitId ?: 'local']
    storedText(jsonOf([parameters: parameters, command: workflow.commandLine, run: run]))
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

def readPlan(path) {
    def plan = readJson(path)
    plan.warnings.each { warning -> log.warn(warning) }
    if (plan.faults) {
        return plan
    }
    def earlier = earlierResults('assess_dir', plan.settings.assess_dir)
    def rescored = earlierResults('rescore', plan.settings.rescore)
    def image = plan.image ? dockerImage(plan.image, '--predictor', 'Pull or build it first.') : [faults: []]
    def faults = earlier.faults + rescored.faults + image.faults ?: lockFaults(pathOf(plan.settings.outdir))
    if (!faults) {
        warnOfReplacing(pathOf(plan.settings.outdir))
    }
    plan + [earlier: earlier.copy, rescored: rescored.copy, image: image.id, faults: faults]
}
