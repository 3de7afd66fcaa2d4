include { askForGpu ; joinPredictor ; startPredictor ; stopPredictor } from '../helpers/predictor'

process CHECK {
    tag "${meta.key} ${meta.challenge_id}"
    label 'entry'

    input:
    tuple val(meta), path('task.json'), path('challenge/*'), path('sent/*'), path('member?/*')
    path 'code'

    output:
    tuple val(meta), path('outcome.json'), path('{vector,model.onnx,model.onnx.data}', arity: '0..*'), emit: result
    path 'versions.yml', emit: versions

    script:
    """
    python3 code/bin/epic-bench step validation.Check task.json
    """

    stub:
    """
    echo '{}' >outcome.json
    touch versions.yml vector
    """
}

process PROBE {
    tag "${meta.key} ${meta.challenge_id}"
    label 'entry'
    label 'predictor'
    beforeScript { startPredictor(meta.predictor, code, task) }
    afterScript { stopPredictor(task) }
    containerOptions { joinPredictor(task) }
    clusterOptions { askForGpu(meta.predictor, task) }

    input:
    tuple val(meta), path('task.json'), path('challenge/*'), path(model)
    path code, stageAs: 'code'

    output:
    tuple val(meta), path('outcome.json'), emit: result
    path 'versions.yml', emit: versions

    script:
    """
    python3 code/bin/epic-bench step validation.Probe task.json
    """

    stub:
    """
    echo '{"source": {"positions": 1}}' >outcome.json
    touch versions.yml
    """
}

process VERDICT {
    input:
    tuple val(meta), path('task.json'), path('outcomes/?.json'), path('assess_dir')
    path 'code'

    output:
    tuple val(meta), path('outcome.json'), path('{verdicts,validation_result}.json', arity: '0..*'), emit: result
    path 'versions.yml', emit: versions

    script:
    """
    python3 code/bin/epic-bench step validation.Decide task.json
    """

    stub:
    """
    echo '{}' >outcome.json
    echo '[]' >verdicts.json
    touch versions.yml
    """
}
