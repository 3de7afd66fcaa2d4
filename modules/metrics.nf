include { retryOrFinish ; retryOrNote } from '../helpers/failures'
include { joinPredictor ; startPredictor } from '../helpers/predictor'

process PREDICT {
    tag "${meta.key} ${meta.challenge_id} ${meta.shard + 1}/${meta.shards}"
    label 'predictor'
    errorStrategy { retryOrNote(task, meta, 'interrupted') }
    beforeScript { startPredictor(meta.predictor, code, task) }
    containerOptions { joinPredictor() }

    input:
    tuple val(meta), path('options.json'), path('challenge/*'), path('model.onnx')
    path code, stageAs: 'code'

    output:
    tuple val(meta), path('shard*', arity: '2'), emit: shard
    path 'warnings.json', optional: true, emit: warnings

    script:
    """
    python3 code/bin/epic-bench step predict --url "\$(<predictor.url)"
    """
}

process GATHER {
    tag "${meta.key} ${meta.challenge_id}"
    errorStrategy { retryOrNote(task, meta, 'interrupted') }

    input:
    tuple val(meta), path('options.json'), path('challenge/*'), path('shards/*')
    path 'code'

    output:
    tuple val(meta), path("${meta.folder}/*.txt.gz"), path("${meta.folder}/*.prediction.json"), emit: submission
    path "${meta.folder}/*", emit: files
    path 'warnings.json', optional: true, emit: warnings

    script:
    """
    python3 code/bin/epic-bench step gather
    """
}

process READ_TRUTH {
    tag "${meta.challenge_id}"
    errorStrategy { retryOrFinish(task) }

    input:
    tuple val(meta), path('options.json'), path('challenge/*')
    path 'code'

    output:
    tuple val(meta), path('scorer.pickle'), emit: scorer
    path 'warnings.json', optional: true, emit: warnings

    script:
    """
    python3 code/bin/epic-bench step truth
    """
}

process SCORE {
    tag "${meta.key} ${meta.challenge_id}"
    errorStrategy { retryOrNote(task, meta, 'interrupted') }

    input:
    tuple val(meta), path('options.json'), path('challenge/*'), path('scorer.pickle'), path('vector'), path('origin.json')
    path 'code'

    output:
    path 'score.json', emit: score
    path 'warnings.json', optional: true, emit: warnings

    script:
    """
    python3 code/bin/epic-bench step score
    """
}

process BASELINES {
    tag "${meta.challenge_id}"
    errorStrategy { retryOrFinish(task) }

    input:
    tuple val(meta), path('options.json'), path('challenge/*'), path('scorer.pickle')
    path 'code'

    output:
    path '*.score.json', arity: '3', emit: scores
    path 'warnings.json', optional: true, emit: warnings

    script:
    """
    python3 code/bin/epic-bench step baselines
    """
}

process ASSESS {
    errorStrategy { retryOrFinish(task) }

    input:
    tuple val(meta), path('options.json'), path('scores/?.json')
    path 'code'

    output:
    path 'assessment_results.json', emit: datasets

    script:
    """
    python3 code/bin/epic-bench step assess
    """
}
