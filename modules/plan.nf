// Checks the parameters, and lists the run's entries and challenges.
process PLAN {
    input:
    path 'task.json'
    path 'table/*'
    path 'assess_dir'
    path 'upload?/*'
    path 'code'

    output:
    path 'plan.json', emit: report
    path 'versions.yml', emit: versions

    script:
    """
    python3 code/bin/epic-bench step planning.MakePlan task.json
    """

    // The stub makes a real plan, since the other stubs need one and planning reads no entry.
    stub:
    """
    python3 code/bin/epic-bench step planning.MakePlan task.json
    """
}
