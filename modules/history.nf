// Earlier results: those in assess_dir, which the run carries on, and those in outdir, which it replaces.

include { retryOrFinish } from './failures'
include { stopFor } from './parameters'
include { filesIn ; optionsOf ; storedCopy } from './staging'

// Holds the verdicts back until assess_dir is known to be sound, since a Predictor may take hours.
workflow HISTORY {
    take:
    settings
    earlier
    code
    verdicts

    main:
    def hasResults = earlier.toFile().list().size() > 0
    def unhindered = verdicts.filter { verdict -> !hasResults || !verdict.accepted }
    CHECK_HISTORY(
        verdicts.filter { verdict -> hasResults && verdict.accepted }.map { verdict -> verdict.record }.collect(sort: true),
        earlier,
        optionsOf(settings, ['phase', 'noise_threshold']),
        code,
    )

    emit:
    verdicts.filter { verdict -> verdict.accepted }.combine(CHECK_HISTORY.out).map { verdict, _passed -> verdict }.mix(unhindered)
}

// A copy of the files that consolidation reads, so that -resume sees a change in any, and none can be written to.
def earlierResults(folder) {
    def paths = folder ? filesIn(folder, 2).findAll { path -> path.name.toLowerCase().endsWith('.json') } : []
    stopFor(paths.findAll { path -> !java.nio.file.Files.isReadable(path) }.collect { path -> "--assess_dir: ${path} cannot be read." })
    storedCopy(folder, paths)
}

def challengesIn(outdir) {
    (outdir.toFile().list() ?: []).findAll { name -> outdir.resolve(name).resolve("${name}.json").exists() }.sort()
}

def warnOfReplacing(settings) {
    if (challengesIn(settings.outdir) && !workflow.resume) {
        log.warn("${settings.outdir} already holds results, which this run will replace. To keep their participants, stop it, and give that folder as --assess_dir with a new --outdir.")
    }
}

def staleNote(settings) {
    challengesIn(settings.outdir) ? "\nThe scores, report and submissions in ${settings.outdir} are from an earlier run." : ''
}

def leftoverNote(settings, written) {
    def left = challengesIn(settings.outdir) - challengesIn(written)
    left ? "\nWarning: ${settings.outdir} still holds an earlier run's ${left.join(', ')}. Remove that before you use the folder as --assess_dir." : ''
}

process CHECK_HISTORY {
    errorStrategy { retryOrFinish(task) }

    input:
    path 'verdicts/?.json'
    path 'assess_dir'
    val options
    path 'code'

    output:
    val true

    script:
    """
    python3 code/bin/epic-bench step history ${options}
    """
}
