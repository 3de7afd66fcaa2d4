include { retryOrFinish } from '../helpers/failures'

process CONSOLIDATE {
    errorStrategy { retryOrFinish(task) }

    input:
    tuple val(meta), path('options.json'), path('verdicts/?.json'), path('scores/?.json'), path('failures/?.json')
    tuple path('assess_dir'), path('run.json')
    path 'code'

    // Files one by one, since publishing a folder would replace all that the user has there.
    output:
    path 'refusal.txt', optional: true, emit: refusal
    path 'summary.txt', optional: true, emit: summary
    path 'data_model_export.json', optional: true, emit: export
    path 'outdir/{*,*/*}.json', optional: true, emit: aggregations
    path 'outdir/participants/*', type: 'dir', optional: true, emit: entries
    path 'otherdir/**', optional: true, emit: report

    script:
    """
    python3 code/bin/epic-bench step consolidate
    """
}

// Fails the run through workflow.failOnIgnore, since error() would cut short the publishing of validation_result.
process NOTHING_SCORED {
    errorStrategy 'ignore'

    input:
    path 'refusal.txt'

    script:
    """
    exit 1
    """
}
