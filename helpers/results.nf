// Earlier results: those in assess_dir, which the run carries on, and those in outdir, which it must not replace.

include { filesIn ; isReadable ; jsonOf ; pathOf ; storedFiles } from './staging'

// A copy of the files that consolidation reads, so that -resume sees a change in any, and none can be written to.
// A deeper manifest shows that the results lie further down.
def earlierResults(parameter, given) {
    def folder = given ? pathOf(given.toString()) : null
    if (!folder?.isDirectory()) {
        return [copy: [], faults: []]
    }
    def files = filesIn(folder, 4)
    def paths = files.findAll { path ->
        folder.relativize(path).nameCount <= 2 ? path.name.toLowerCase().endsWith('.json') : path.name == 'Manifest.json'
    }
    def faults = paths.findAll { path -> !isReadable(path) }.collect { path -> "--${parameter}: ${path} cannot be read." }
    if (faults) {
        return [copy: [], faults: faults]
    }
    // With no JSON, the names of the other files show that this is the wrong folder.
    def contents = (paths ?: files.take(20)).collectEntries { path -> [folder.relativize(path).toString(), paths ? path.bytes : ''.bytes] }
    [copy: [storedFiles(contents)], faults: []]
}

// The files among which standing files are looked for. Those in the work folder are only copies.
def uploadsIn(given) {
    given ? filesIn(pathOf(given.toString()), 6).findAll { path -> isReadable(path) && !path.normalize().startsWith(workflow.workDir) } : []
}

def resultsOf(settings) {
    def files = ["${settings.outdir}/Manifest.json", "${settings.otherdir}/report.html", settings.assessment_results, settings.data_model_export_dir]
    (files.collect { text -> pathOf(text.toString()) } + filesIn(pathOf("${settings.otherdir}/submissions"), 2)).findAll { path -> path.exists() && path.size() > 0 }
}

// -resume keeps the session's id whatever else it changes, so a run is also known by who enters, how it is judged, and where.
def runOf(plan) {
    def names = [
        'input', 'predictor', 'participants', 'rescore', 'assess_dir', 'withdraw', 'phase', 'noise_threshold',
        'public_ref_dir', 'goldstandard_dir', 'baselines', 'analyse', 'predict_only',
        'rank_power', 'divide', 'round_only', 'zero_n', 'predictor_args', 'task_type', 'species', 'cell_type',
        'otherdir', 'assessment_results', 'data_model_export_dir',
    ]
    "${workflow.sessionId} ${jsonOf([plan.entries, plan.settings.subMap(names)]).sha256()}".toString()
}

// A file in outdir names the run that writes there. The system lifts its lock when the run ends, however that happens.
def claimOutdir(plan) {
    def outdir = java.nio.file.Files.createDirectories(pathOf(plan.settings.outdir))
    def claim = new RandomAccessFile(outdir.resolve('.epic-bench-run').toFile(), 'rw')
    try {
        if (!claim.getChannel().tryLock()) {
            return [faults: ["Another run is at work in --outdir ${outdir}. Choose another."]]
        }
    }
    catch (IOException _fault) {
        log.warn("${outdir} is on a file system without locks. Start no other run into it.")
    }
    def holder = claim.readLine()
    def results = resultsOf(plan.settings)
    if (results && holder != runOf(plan)) {
        def resuming = holder ? " To continue that run, repeat its command with -resume ${holder.tokenize(' ').first()}." : ''
        return [faults: ["${results.first()} is a result of another run, and would be lost. Choose a new --outdir; to rank among those results, give their folder as --assess_dir.${resuming}"]]
    }
    claim.setLength(0)
    claim.writeBytes("${runOf(plan)}\n")
    [claim: claim, faults: []]
}
