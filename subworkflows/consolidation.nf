// OpenEBench's third step: merge with the earlier results, rank, plot and export.

include { printAtExit } from '../helpers/console'
include { failuresOf } from '../helpers/failures'
include { published } from '../helpers/publishing'
include { leftoverNote ; staleNote } from '../helpers/results'
include { inputsOf ; pathOf ; storedText } from '../helpers/staging'
include { CONSOLIDATE } from '../modules/consolidation'

workflow CONSOLIDATION {
    take:
    planned
    code
    validated
    scores
    warnings

    main:
    outcome = validated
        .combine(scores.toSortedList().map { all -> [scores: all] })
        .combine(warnings.toSortedList().map { all -> [warnings: all] })
        .combine(planned)
        .flatMap { one, two, three, plan -> one.verdicts || !plan.has_entries ? [one + two + three] : [] }

    CONSOLIDATE(
        outcome.combine(planned).map { run, plan ->
            inputsOf(plan, 'consolidate', [:]) + [run.verdicts*.record, run.scores, run.verdicts.collectMany { verdict -> failuresOf(verdict.meta) }]
        },
        outcome.map { run -> run.warnings },
        planned.map { plan -> [plan.earlier, storedText(plan.run)] },
        code,
    )
    CONSOLIDATE.out.refusal.combine(planned).map { refusal, plan ->
        printAtExit(refusal.getText('UTF-8') + staleNote(pathOf(plan.settings.outdir)))
        error('Nothing was ranked, for the reasons below.')
    }

    published(CONSOLIDATE.out.files.mix(CONSOLIDATE.out.folders).collect(), planned)
        .map { files -> files.find { path -> path.name == 'summary.txt' } }
        .combine(planned)
        .subscribe { summary, plan -> printAtExit(summary.getText('UTF-8') + closingWords(summary, plan.settings)) }
}

def closingWords(summary, settings) {
    settings.predict_only
        ? "\nSubmissions: ${settings.otherdir}/submissions"
        : "${leftoverNote(pathOf(settings.outdir), summary.resolveSibling('outdir'))}\nReport: ${settings.otherdir}/report.html\nSafe to publish: ${settings.outdir}/for_publication"
}
