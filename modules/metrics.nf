include { askForGpu ; joinPredictor ; startPredictor ; stopPredictor } from '../helpers/predictor'

// Gets a model's raw values for one shard, which is a share of a challenge's positions. `network` is an ONNX model's
// files, or [] for a model in a container or at a URL. The directives start and stop any container.
process PREDICT {
    tag "${meta.entry} ${meta.challenge} ${shard.number}/${shard.count}"
    label 'entry'
    label 'predictor'
    beforeScript { startPredictor(model, code, task) }
    afterScript { stopPredictor(task) }
    containerOptions { joinPredictor(task) }
    ext cluster_options: { askForGpu(model, task) }

    input:
    tuple val(meta), path('task.json'), path('challenge/*'), val(model), val(shard), path(network)
    path code, stageAs: 'code'

    output:
    tuple val(meta), val(shard), path('shard*.values'), path('shard*.json'), optional: true, emit: shard
    path 'outcome.json', emit: outcome
    path 'versions.yml', emit: versions

    script:
    """
    python3 code/bin/epic-bench step metrics.Predict task.json
    """

    stub:
    """
    echo '{}' >outcome.json
    touch versions.yml shard${shard.number}.{values,json}
    """
}

// Maps the raw values of all shards to one submission, which is published with a JSON record of how it was made.
process GATHER {
    tag "${meta.entry} ${meta.challenge}"
    label 'entry'

    input:
    tuple val(meta), path('task.json'), path('challenge/*'), path('shards/*')
    path 'code'

    output:
    tuple val(meta), path('submissions/**.txt.gz'), path('submissions/**.json'), optional: true, emit: submission
    path 'submissions/**.npy', optional: true, emit: raw_output
    path 'outcome.json', emit: outcome
    path 'versions.yml', emit: versions

    script:
    """
    python3 code/bin/epic-bench step metrics.Gather task.json
    """

    stub:
    """
    echo '{}' >outcome.json
    mkdir submissions
    touch versions.yml submissions/${meta.challenge}.{txt.gz,prediction.json}
    """
}

// Reads a challenge's gold standard, and saves the positions that the phase scores as truth.npz.
process READ_TRUTH {
    tag "${meta.challenge}"

    input:
    tuple val(meta), path('task.json'), path('challenge/*')
    path 'code'

    output:
    tuple val(meta), path('truth.npz'), optional: true, emit: truth
    path 'outcome.json', emit: outcome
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

// Scores one submission, which is staged as `vector`. An upload comes with `upload`, the file as it was sent, and a
// model's submission with prediction.json and shards/. An upload that no earlier run has a copy of is published.
process SCORE {
    tag "${meta.entry} ${meta.challenge}"
    label 'entry'

    input:
    tuple (
        val(meta),
        path('task.json'),
        path('challenge/*'),
        path('truth.npz'),
        path('vector'),
        path('upload'),
        path('prediction.json'),
        path('shards/*')
    )
    path 'code'

    output:
    tuple val(meta), path('score.json'), optional: true, emit: score
    path 'submissions/**', optional: true, emit: standing_file
    path 'outcome.json', emit: outcome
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

// Trains the three baselines on a challenge's train part, and scores them.
process BASELINES {
    tag "${meta.challenge}"

    input:
    tuple val(meta), path('task.json'), path('challenge/*'), path('truth.npz')
    path 'code'

    output:
    path '*.score.json', optional: true, emit: scores
    path 'outcome.json', emit: outcome
    path 'versions.yml', emit: versions

    script:
    """
    python3 code/bin/epic-bench step metrics.ScoreBaselines task.json
    """

    stub:
    """
    echo '{}' >outcome.json
    touch versions.yml {chance,dinucleotide,hexamer}.score.json
    """
}

// Compares a challenge's submissions: how they rank under other scoring rules, and how far their top positions agree.
process ANALYSE {
    tag "${meta.challenge}"

    input:
    tuple val(meta), path('task.json'), path('challenge/*'), path('truth.npz'), path('scores/?.json'), path('vectors/?')
    path 'code'

    output:
    path 'analysis.json', optional: true, emit: analysis
    path 'outcome.json', emit: outcome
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

// For a lone entry, which came without --participants or --rescore, writes its scores
// as OpenEBench's assessment datasets.
process ASSESS {
    input:
    path 'task.json'
    path 'scores/?.json'
    path 'code'

    output:
    path 'assessment_results.json', optional: true, emit: assessments
    path 'outcome.json', emit: outcome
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
