// OpenEBench's third step: merge with the earlier results, rank, plot and export.

include { ended ; together } from '../helpers/outcomes'
include { inputsOf } from '../helpers/staging'
include { CONSOLIDATE } from '../modules/consolidation'

workflow CONSOLIDATION {
    take:
    planned
    code
    verdicts
    scores
    analyses
    outcomes

    main:
    CONSOLIDATE(
        verdicts.combine(together(scores)).combine(together(analyses)).combine(together(outcomes)).combine(planned).map { decided, scored, analysed, records, plan ->
            inputsOf(plan, 'Consolidate', [:]) + [decided, scored, analysed, records, plan.earlier]
        },
        code,
    )

    emit:
    summary = ended(CONSOLIDATE.out.result).combine(planned).map { one, plan -> one.files.first().getText('UTF-8') + closingWords(plan.settings) }
    versions = CONSOLIDATE.out.versions
}

def closingWords(settings) {
    if (workflow.stubRun) {
        return ''
    }
    settings.predict_only
        ? "\nSubmissions: ${settings.otherdir}/submissions"
        : "\nReport: ${settings.otherdir}/report.html\nSafe to publish: ${settings.outdir}/for_publication"
}
