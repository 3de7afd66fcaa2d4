include { retryOrFinish ; retryOrNote } from '../helpers/failures'
include { joinPredictor ; startPredictor } from '../helpers/predictor'

process READ_PARTICIPANTS {
    errorStrategy { retryOrFinish(task) }

    input:
    path 'table/*'
    path 'code'

    output:
    path 'entries.json', optional: true, emit: entries
    path 'refusal.txt', optional: true, emit: refusal
    path 'warnings.json', optional: true, emit: warnings

    script:
    """
    python3 code/bin/epic-bench step participants
    """
}

process READ_STANDING {
    errorStrategy { retryOrFinish(task) }

    input:
    tuple val(meta), path('options.json'), path('earlier')
    path 'code'

    output:
    path 'entries.json', optional: true, emit: entries
    path 'refusal.txt', optional: true, emit: refusal
    path 'warnings.json', optional: true, emit: warnings

    script:
    """
    python3 code/bin/epic-bench step standing
    """
}

process CHECK {
    tag "${meta.key} ${meta.challenge_id}"
    errorStrategy { retryOrNote(task, meta, 'interrupted') }

    input:
    tuple val(meta), path('options.json'), path('challenge/*'), path('sent/*'), path('member?/*'), path('listing.json')
    path 'code'

    output:
    tuple val(meta), path('check.json'), emit: record
    tuple val(meta), path('vector'), optional: true, emit: vector
    tuple val(meta), path('model.onnx'), optional: true, emit: model
    path 'warnings.json', optional: true, emit: warnings

    script:
    """
    python3 code/bin/epic-bench step check
    """
}

process PROBE {
    tag "${meta.key} ${meta.challenge_id}"
    label 'predictor'
    errorStrategy { retryOrNote(task, meta, 'corrupted') }
    beforeScript { startPredictor(meta.predictor, code, task) }
    containerOptions { joinPredictor() }

    input:
    tuple val(meta), path('options.json'), path('challenge/*'), path('model.onnx')
    path code, stageAs: 'code'

    output:
    tuple val(meta), path('check.json'), emit: record
    path 'warnings.json', optional: true, emit: warnings

    script:
    """
    python3 code/bin/epic-bench step probe --url "\$(<predictor.url)"
    """
}

process VERDICT {
    tag "${meta.key}"
    errorStrategy { retryOrFinish(task) }

    input:
    tuple val(meta), path('options.json'), path('checks/?.json'), path('failures/?.json')
    path 'code'

    output:
    tuple val(meta), path('verdict.json'), emit: record
    path 'validation_result.json', emit: dataset

    script:
    """
    python3 code/bin/epic-bench step verdict
    """
}

process CHECK_HISTORY {
    errorStrategy { retryOrFinish(task) }

    input:
    tuple val(meta), path('options.json'), path('verdicts/?.json'), path('assess_dir')
    path 'code'

    output:
    path 'passed', optional: true, emit: passed
    path 'refusal.txt', optional: true, emit: refusal

    script:
    """
    python3 code/bin/epic-bench step history
    """
}
