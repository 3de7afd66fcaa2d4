process CONSOLIDATE {
    input:
    tuple val(meta), path('task.json'), path('verdicts.json'), path('scores/?.json'), path('analyses/?.json'), path('outcomes/?.json'), path('assess_dir')
    path 'code'

    output:
    tuple val(meta), path('outcome.json'), path('summary.txt', arity: '0..*'), emit: result
    // Publishing a folder replaces all that is there, so most files go one by one.
    path '{data_model_export.json,outdir/*.json,outdir/*/*.json,outdir/*/*.svg,outdir/*/*.png,otherdir/**}', optional: true, emit: files
    path '{outdir/participants/*,outdir/for_publication}', type: 'dir', optional: true, emit: folders
    path 'versions.yml', emit: versions

    script:
    """
    python3 code/bin/epic-bench step consolidation.Consolidate task.json
    """

    stub:
    """
    echo '{}' >outcome.json
    echo 'This was a stub run, which scores nothing.' >summary.txt
    touch versions.yml
    """
}
