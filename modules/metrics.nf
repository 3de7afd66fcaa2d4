include { askForGpu ; joinPredictor ; startPredictor ; stopPredictor } from '../helpers/predictor'

process PREDICT {
    tag "${meta.key} ${meta.challenge_id} ${meta.shard + 1}/${meta.shards}"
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
    tuple val(meta), path('outcome.json'), path('shard*', arity: '0..*'), emit: result
    path 'versions.yml', emit: versions

    script:
    """
    python3 code/bin/epic-bench step metrics.Predict task.json
    """

    stub:
    """
    echo '{}' >outcome.json
    touch versions.yml shard${meta.shard}.values
    """
}

process GATHER {
    tag "${meta.key} ${meta.challenge_id}"
    label 'entry'

    input:
    tuple val(meta), path('task.json'), path('challenge/*'), path('shards/*')
    path 'code'

    output:
    tuple val(meta), path('outcome.json'), path("${meta.folder}/*", arity: '0..*'), emit: result
    path 'versions.yml', emit: versions

    script:
    """
    python3 code/bin/epic-bench step metrics.Gather task.json
    """

    stub:
    """
    echo '{}' >outcome.json
    mkdir -p ${meta.folder}
    touch versions.yml ${meta.folder}/${meta.challenge_id}.{txt.gz,prediction.json}
    """
}

process READ_TRUTH {
    tag "${meta.challenge_id}"

    input:
    tuple val(meta), path('task.json'), path('challenge/*')
    path 'code'

    output:
    tuple val(meta), path('outcome.json'), path('truth.npz', arity: '0..*'), emit: result
    path 'versions.yml', emit: versions

    script:
    """
    python3 code/bin/epic-bench step metrics.ReadTruth task.json
    """

    stub:
    """
    echo '{}' >outcome.json
    touch versions.yml truth.npz
    """
}

process SCORE {
    tag "${meta.key} ${meta.challenge_id}"
    label 'entry'

    input:
    tuple val(meta), path('task.json'), path('challenge/*'), path('truth.npz'), path('vector'), path('origin.json'), path('shards/*')
    path 'code'

    output:
    tuple val(meta), path('outcome.json'), path('score.json', arity: '0..*'), emit: result
    path 'versions.yml', emit: versions

    script:
    """
    python3 code/bin/epic-bench step metrics.ScoreEntry task.json
    """

    stub:
    """
    echo '{}' >outcome.json
    touch versions.yml score.json
    """
}

process ANALYSE {
    tag "${meta.challenge_id}"

    input:
    tuple val(meta), path('task.json'), path('challenge/*'), path('truth.npz'), path('scores/?.json'), path('vectors/?')
    path 'code'

    output:
    tuple val(meta), path('outcome.json'), path('analysis.json', arity: '0..*'), emit: result
    path 'versions.yml', emit: versions

    script:
    """
    python3 code/bin/epic-bench step metrics.Analyse task.json
    """

    stub:
    """
    echo '{}' >outcome.json
    touch versions.yml analysis.json
    """
}

process BASELINES {
    tag "${meta.challenge_id}"

    input:
    tuple val(meta), path('task.json'), path('challenge/*'), path('truth.npz')
    path 'code'

    output:
    tuple val(meta), path('outcome.json'), path('*.score.json', arity: '0..*'), emit: result
    path 'versions.yml', emit: versions

    script:
    """
    python3 code/bin/epic-bench step metrics.ScoreBaselines task.json
    """

    stub:
    """
    echo '{}' >outcome.json
    touch versions.yml chance.score.json
    """
}

process ASSESS {
    input:
    tuple val(meta), path('task.json'), path('scores/?.json')
    path 'code'

    output:
    tuple val(meta), path('outcome.json'), path('assessment_results.json', arity: '0..*'), emit: result
    path 'versions.yml', emit: versions

    script:
    """
    python3 code/bin/epic-bench step metrics.Assess task.json
    """

    stub:
    """
    echo '{}' >outcome.json
    touch versions.yml
    """
}
