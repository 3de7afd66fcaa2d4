// The help text, which is made from the groups of parameters in nextflow_schema.json.

// The text that --help prints.
def usage() {
    def introduction = """\
    EPIC Bench ${workflow.manifest.version}: ${workflow.manifest.description}.

    nextflow run . -profile PROFILE --input ENTRY --participant_id NAME --public_ref_dir DIR --goldstandard_dir DIR

    Profiles: apptainer, singularity or docker, or none for the Python on PATH; slurm; test for the demo's data.
    Parameters may also be given in a -params-file.
    """
    def schema = new groovy.json.JsonSlurper().parseText(workflow.projectDir.resolve('nextflow_schema.json').text)
    def lines = schema['$defs'].values().collectMany { group ->
        ["\n${group.title}:"] + group['properties'].collect { name, rule -> usageOf(name, rule) }
    }
    return introduction.stripIndent(true) + lines.join('\n')
}

// One parameter's line of the help text. The line ends with the default, unless that is null or false.
def usageOf(name, rule) {
    def line = "  --${name.padRight(22)} ${rule.description}"
    return rule['default'] in [null, false] ? line : "${line} [${rule['default']}]"
}
