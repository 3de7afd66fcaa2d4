// OpenEBench's third step: merge with the earlier results, rank, plot and export.

include { failuresOf } from '../helpers/failures'
include { leftoverNote ; staleNote } from '../helpers/results'
include { inputsOf ; pathOf ; storedText } from '../helpers/staging'
include { CONSOLIDATE ; NOTHING_SCORED } from '../modules/consolidation'

workflow CONSOLIDATION {
    take:
    planned
    code
    verdicts
    scores

    main:
    outcome = verdicts.toSortedList { one, other -> one.meta.key <=> other.meta.key }
        .map { all -> [verdicts: all] }
        .combine(scores.toSortedList().map { all -> [scores: all] })
        .map { one, other -> one + other }
        .filter { run -> run.verdicts }

    CONSOLIDATE(
        outcome.combine(planned).map { run, plan ->
            inputsOf(plan, 'consolidate', [:]) + [run.verdicts*.record, run.scores, run.verdicts.collectMany { verdict -> failuresOf(verdict.meta) }]
        },
        planned.map { plan -> [plan.earlier, storedText(plan.run)] },
        code,
    )
    NOTHING_SCORED(
        CONSOLIDATE.out.refusal.combine(planned).map { refusal, plan ->
            def reasons = refusal.getText('UTF-8') + staleNote(pathOf(plan.settings.outdir))
            plan.settings.participants ? error(reasons) : log.error(reasons)
            refusal
        }
    )

    emit:
    CONSOLIDATE.out.summary.combine(planned).map { summary, plan ->
        def leftover = leftoverNote(pathOf(plan.settings.outdir), summary.resolveSibling('outdir'))
        "\n${summary.getText('UTF-8')}${leftover}\nReport: ${pathOf(plan.settings.otherdir).resolve('report.html')}\n"
    }
}
