process PLAN {
    input:
    tuple path('task.json'), path('table/*'), path('assess_dir'), path('rescore'), path('upload?/*')
    path 'code'

    output:
    path 'plan.json', emit: plan
    path 'versions.yml', emit: versions

    script:
    """
    python3 code/bin/epic-bench step planning.Plan task.json
    """

    // The other stubs need a real plan, and making one reads no entry.
    stub:
    """
    python3 code/bin/epic-bench step planning.Plan task.json
    """
}
