include { retryOrFinish } from '../helpers/failures'

process CONSOLIDATE {
    errorStrategy { retryOrFinish(task) }

    input:
    tuple val(meta), path('options.json'), path('verdicts/?.json'), path('scores/?.json'), path('failures/?.json')
    path 'warnings/?.json'
    tuple path('assess_dir'), path('run.json')
    path 'code'

    // Publishing a folder replaces all that is there, so most files go one by one.
    output:
    path 'refusal.txt', optional: true, emit: refusal
    path '{summary.txt,data_model_export.json,outdir/*.json,outdir/*/*.json,outdir/*/*.svg,outdir/*/*.png,otherdir/**}', optional: true, emit: files
    path '{outdir/participants/*,outdir/for_publication}', type: 'dir', optional: true, emit: folders

    script:
    """
    python3 code/bin/epic-bench step consolidate
    """
}
