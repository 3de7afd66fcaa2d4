// Reads the parameters as schemas/parameters.json declares them. The faults are named together, before any task.

include { readJson } from './staging'

def schema() {
    readJson(workflow.projectDir.resolve('schemas/parameters.json'))
}

def usage() {
    def lines = schema()['properties'].collect { name, rule ->
        "  --${name.padRight(22)} ${rule.description}${rule['default'] in [null, false] ? '' : ' [' + rule['default'] + ']'}"
    }
    """\
    EPIC Bench ${workflow.manifest.version}: ${workflow.manifest.description}.

    nextflow run . -profile PROFILE --input ENTRY --participant_id NAME --public_ref_dir DIR --goldstandard_dir DIR

    Profiles: apptainer, singularity or docker, or none for the Python on PATH; slurm; test for the demo's data.
    Parameters, also by -params-file:
    """.stripIndent(true) + lines.join('\n')
}

def readParameters(given) {
    def rules = schema()['properties']
    def required = schema().required
    def texts = rules.collectEntries { name, _rule -> [name, asText(name, given[name])] }
    def faults = rules.findResults { name, rule ->
        def isRequired = name in required || isOutput(rule)
        def fault = texts[name] ? (yamlFault(name, given[name], rule) ?: faultOf(name, texts[name], rule)) : (isRequired ? 'is missing' : null)
        fault ? "--${name} ${fault}. ${rule.description}." : null
    }
    stopFor(faults + misspellings(given.keySet(), rules.keySet()) + entryFaults(texts))
    def settings = rules.collectEntries { name, rule -> [name, texts[name] ? converted(texts[name], rule) : rule['default']] }
    stopFor(clashes(settings, rules.findAll { _name, rule -> isOutput(rule) }.keySet()))
    settings
}

// What provenance.json records: no path, and no password of a URL.
def recordedParameters(settings) {
    def shown = settings.findAll { name, value -> value != null && !(value instanceof Path) && name != 'help' }
    (shown + (settings.predictor ? [predictor: settings.predictor.replaceFirst('://.*@', '://')] : [:])).sort()
}

def stopFor(faults) {
    if (faults) {
        error((['The run did not start:'] + faults).join('\n  '))
    }
}

// The old parser makes 7 of `007`, so the text is taken back from the command line.
def asText(name, value) {
    def typed = workflow.commandLine.findAll("--${name}[= ](-?[0-9.]+|(?i:true|false))(?= |\$)") { _all, text -> text }
    if (value instanceof List) {
        return value.join(' ')
    }
    typed && !(value instanceof CharSequence) ? typed.last() : value?.toString()
}

// YAML makes 8 of `010` and false of `no`, and there the text is lost.
def yamlFault(name, value, rule) {
    def isFromYaml = workflow.commandLine.find('(?i)-params-file .*[.]ya?ml') && !workflow.commandLine.contains("--${name}")
    def isText = (value instanceof List ? value : [value]).every { item -> item instanceof CharSequence }
    isFromYaml && rule.type == 'string' && !isText ? "was read from YAML as ${value}; put it in quotes there" : null
}

def isOutput(rule) {
    rule.format?.startsWith('output-')
}

def converted(text, rule) {
    if (rule.format) {
        return workflow.launchDir.resolve(text)
    }
    if (rule.type == 'boolean') {
        return text.toBoolean()
    }
    rule.type == 'string' ? text : (rule.type == 'integer' ? text.toBigDecimal().toLong() : text.toDouble())
}

def faultOf(name, text, rule) {
    if (rule.type == 'boolean') {
        return text.toLowerCase() in ['true', 'false'] ? null : "must be true or false, not '${text}'"
    }
    // Nextflow makes 'true' of a parameter without a value.
    if (text == 'true' && workflow.commandLine.find("--${name}( +(-|''| )| *\$)") != null) {
        return "needs a value; write --${name}=VALUE if that starts with a dash"
    }
    if (rule.type != 'string') {
        return numberFault(text, rule)
    }
    if (rule['enum'] && !(text in rule['enum'])) {
        return "must be one of ${rule['enum'].join(', ')}, not '${text}'"
    }
    if (rule.pattern && !text.matches(rule.pattern)) {
        return "cannot be ${groovy.json.JsonOutput.toJson(text.take(250))}"
    }
    rule.format ? pathFault(text, rule.format) : null
}

def numberFault(text, rule) {
    def number = text.isBigDecimal() ? text.toBigDecimal() : null
    def maximum = rule.maximum ?: 1000000000
    def fits = number != null && number >= rule.minimum && number <= maximum && (rule.type == 'number' || number == number.toLong())
    fits ? null : "must be a ${rule.type == 'integer' ? 'whole ' : ''}number from ${rule.minimum} to ${maximum}, not '${text}'"
}

def pathFault(text, format) {
    def path = workflow.launchDir.resolve(text)
    if (text.contains('://')) {
        return "must be a local path, not '${text}'"
    }
    if (format.startsWith('existing-') && !java.nio.file.Files.isReadable(path)) {
        return "does not exist or cannot be read: ${path}"
    }
    if (format.endsWith('-file') && (path.isDirectory() || text.endsWith('/'))) {
        return "must be a file, not a folder: ${text}"
    }
    if (format.endsWith('-folder') && path.exists() && !path.isDirectory()) {
        return "must be a folder, not a file: ${path}"
    }
    if (format.startsWith('output-') && text.matches('-?0[0-9.]+|-?[0-9]+[.][0-9]*0')) {
        return "would be read as a number; write ./${text}"
    }
    format.startsWith('output-') && !canCreate(format == 'output-file' ? path.parent : path) ? "cannot be written: ${path}" : null
}

def canCreate(folder) {
    folder.exists() ? folder.isDirectory() && java.nio.file.Files.isWritable(folder) : canCreate(folder.parent)
}

// OpenEBench sends parameters of its own, so an unknown one is a fault only if it is plainly meant to be ours.
def misspellings(given, known) {
    def bare = { name -> name.toLowerCase().replaceAll('[-_]', '') }
    def meant = known.collectEntries { name -> [bare.call(name), name] }
    def unknown = (given.toList() - known.toList() - 'results_dir').unique { name -> bare.call(name) }
    unknown.findAll { name -> !meant[bare.call(name)] }.each { name -> log.warn("--${name} is not a parameter, and is ignored. See --help.") }
    unknown.findResults { name -> meant[bare.call(name)] ? "--${name} is spelled --${meant[bare.call(name)]}." : null }
}

def entryFaults(texts) {
    def ways = ['input', 'predictor', 'participants'].findAll { name -> texts[name] }
    [
        ways ? null : '--input is missing. Give it, --predictor or --participants.',
        ways.size() > 1 ? "Give only one of --${ways.join(' and --')}." : null,
        texts.participant_id?.trim() || texts.participants ? null : '--participant_id is missing. It names the entry.',
        texts.rank_power && texts.divide?.toBoolean() ? 'Give only one of --rank_power and --divide.' : null,
        texts.image_digest && !texts.image_registry ? '--image_digest needs --image_registry.' : null,
    ].findAll()
}

def clashes(settings, outputs) {
    def real = { name -> settings[name]?.toFile()?.canonicalFile?.toPath() }
    outputs.findResults { name ->
        def around = ['assess_dir', 'public_ref_dir', 'goldstandard_dir'].find { other -> settings[other] && real.call(name).startsWith(real.call(other)) }
        def same = (['input', 'participants'] + outputs - name).find { other -> real.call(other) == real.call(name) }
        if (around) {
            return "--${name} lies in --${around}, which is never written to: ${settings[name]}"
        }
        // Output folders may be shared, but for the two that each get a report.html.
        def mayShare = 'outdir' in [name, same] && [name, same].every { folder -> folder in ['outdir', 'otherdir', 'statsdir'] }
        same && !mayShare ? "--${name} is the same as --${same}: ${settings[name]}" : null
    }
}
