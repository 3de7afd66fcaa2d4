// OpenEBench's third step: merge with the earlier results, rank, plot and export.

include { failuresOf } from '../helpers/failures'
include { published } from '../helpers/publishing'
include { leftoverNote ; staleNote } from '../helpers/results'
include { inputsOf ; pathOf ; storedText } from '../helpers/staging'
include { CONSOLIDATE } from '../modules/consolidation'

workflow CONSOLIDATION {
    take:
    planned
    code
    verdicts
    scores
    warnings

    main:
    outcome = verdicts.toSortedList { one, other -> one.meta.key <=> other.meta.key }
        .map { all -> [verdicts: all] }
        .combine(scores.toSortedList().map { all -> [scores: all] })
        .combine(warnings.toSortedList().map { all -> [warnings: all] })
        .map { one, two, three -> one + two + three }
        .filter { run -> run.verdicts }

    CONSOLIDATE(
        outcome.combine(planned).map { run, plan ->
            inputsOf(plan, 'consolidate', [:]) + [run.verdicts*.record, run.scores, run.verdicts.collectMany { verdict -> failuresOf(verdict.meta) }]
        },
        outcome.map { run -> run.warnings },
        planned.map { plan -> [plan.earlier, storedText(plan.run)] },
        code,
    )
    CONSOLIDATE.out.refusal.combine(planned).map { refusal, plan ->
        log.error(refusal.getText('UTF-8') + staleNote(pathOf(plan.settings.outdir)))
        error('No entry came through, for the reasons above.')
    }

    results = CONSOLIDATE.out.files.mix(CONSOLIDATE.out.entries).collect()

    emit:
    published(results, planned).map { files -> files.find { path -> path.name == 'summary.txt' } }.combine(planned).map { summary, plan -> closingWords(summary, plan.settings) }
}

def closingWords(summary, settings) {
    def ending = settings.predict_only
        ? "\nSubmissions: ${settings.otherdir}/submissions"
        : "${leftoverNote(pathOf(settings.outdir), summary.resolveSibling('outdir'))}\nReport: ${settings.otherdir}/report.html"
    "\n${summary.getText('UTF-8')}${ending}\n"
}
