include { retryOrFinish } from '../helpers/failures'

process CONSOLIDATE {
    errorStrategy { retryOrFinish(task) }

    input:
    tuple val(meta), path('options.json'), path('verdicts/?.json'), path('scores/?.json'), path('failures/?.json')
    path 'warnings/?.json'
    tuple path('assess_dir'), path('run.json')
    path 'code'

    // Files one by one, since publishing a folder would replace all that the user has there.
    output:
    path 'refusal.txt', optional: true, emit: refusal
    path '{summary.txt,data_model_export.json,outdir/*.json,outdir/*/*.json,otherdir/**}', optional: true, emit: files
    path 'outdir/participants/*', type: 'dir', optional: true, emit: entries

    script:
    """
    python3 code/bin/epic-bench step consolidate
    """
}
