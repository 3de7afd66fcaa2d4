include { retryOrFinish } from '../helpers/failures'

process PLAN {
    errorStrategy { retryOrFinish(task) }

    input:
    path 'launch.json'
    path 'code'

    output:
    path 'plan.json', emit: plan
    path 'warnings.json', optional: true, emit: warnings

    script:
    """
    python3 code/bin/epic-bench step plan
    """
}
