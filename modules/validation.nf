include { askForGpu ; joinPredictor ; startPredictor ; stopPredictor } from '../helpers/predictor'

// Sorts the entries, by their paths alone, into uploads to check, Predictors to probe, and refusals.
// A Predictor is a model in a container or at a URL.
process TRIAGE {
    input:
    tuple path('task.json'), path('template?/*')
    path 'code'

    output:
    path 'jobs.json', optional: true, emit: jobs
    path 'outcome.json', emit: outcome
    path 'versions.yml', emit: versions

    script:
    """
    python3 code/bin/epic-bench step triage.Triage task.json
    """

    stub:
    """
    python3 code/bin/epic-bench step triage.Triage task.json
    """
}

// Finds one challenge's file in an upload. A valid submission is emitted as `vector`, its packed scores, and
// `upload`, the file as it was sent. An ONNX model is emitted as `network`, for PROBE to test.
process CHECK {
    tag "${meta.entry} ${meta.challenge}"
    label 'entry'

    input:
    tuple val(meta), path('task.json'), path('challenge/*'), path('sent/*'), path('weights/*')
    path 'code'

    output:
    tuple val(meta), path('vector'), path('upload'), optional: true, emit: submission
    tuple val(meta), path('model.onnx*'), optional: true, emit: network
    path 'outcome.json', emit: outcome
    path 'versions.yml', emit: versions

    script:
    """
    python3 code/bin/epic-bench step checking.Check task.json
    """

    stub:
    """
    echo '{}' >outcome.json
    touch versions.yml vector upload
    """
}

// Sends a model one tiny request, to see whether it works. `network` is an ONNX model's files, or [] for a
// Predictor. The directives start and stop a Predictor's container.
process PROBE {
    tag "${meta.entry} ${meta.challenge}"
    label 'entry'
    label 'predictor'
    beforeScript { startPredictor(model, code, task) }
    afterScript { stopPredictor(task) }
    containerOptions { joinPredictor(task) }
    ext cluster_options: { askForGpu(model, task) }

    input:
    tuple val(meta), path('task.json'), path('challenge/*'), val(model), path(network)
    path code, stageAs: 'code'

    output:
    path 'outcome.json', emit: outcome
    path 'versions.yml', emit: versions

    script:
    """
    python3 code/bin/epic-bench step checking.Probe task.json
    """

    stub:
    """
    echo '{}' >outcome.json
    touch versions.yml
    """
}

// Accepts or refuses each entry, and writes schedule.json, which lists all the tasks that remain.
process VERDICT {
    input:
    path 'task.json'
    path 'outcomes/?.json'
    path 'assess_dir'
    path 'code'

    output:
    path 'schedule.json', optional: true, emit: schedule
    path 'verdicts.json', optional: true, emit: verdicts
    path 'validation_result.json', optional: true, emit: validation_result
    path 'outcome.json', emit: outcome
    path 'versions.yml', emit: versions

    script:
    """
    python3 code/bin/epic-bench step verdicts.Decide task.json
    """

    stub:
    """
    python3 code/bin/epic-bench step verdicts.DecideStub task.json
    """
}
