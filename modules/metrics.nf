// OpenEBench's second step: turn each Predictor into a submission, and score every submission.

include { retryOrFinish ; retryOrNote } from './failures'
include { joinPredictor ; startPredictor } from './predictor'
include { optionsOf ; quoted ; readJson } from './staging'

workflow METRICS {
    take:
    settings
    challenges
    code
    verdicts

    main:
    def accepted = verdicts.flatMap { verdict -> verdict.accepted }
    def judging = optionsOf(settings, ['phase', 'noise_threshold'])

    PREDICT(
        accepted.filter { check -> check.predictor }.flatMap { check -> shardsOf(check, challenges[check.challenge], settings) },
        optionsOf(settings, ['window', 'context']),
        code,
    )
    GATHER(
        PREDICT.out.toList().flatMap { shards -> wholePredictions(shards, challenges, settings) },
        optionsOf(settings, ['rank_power', 'divide']),
        code,
    )
    GATHER.out.subscribe { entry, id, _submission, _record, warnings -> warnings.eachLine { line -> log.warn("${entry.name} on ${id}: ${line}") } }

    SCORE(
        accepted.filter { check -> check.vector }
            .map { check -> [check.entry, check.challenge, check.vector, check.record] }
            .mix(GATHER.out.map { entry, id, submission, record, _warnings -> [entry, id, submission, record] })
            .map { entry, id, vector, origin -> [entry, id, vector, origin, challenges[id].template, challenges[id].truth, challenges[id].mask] },
        judging,
        code,
    )
    BASELINES(
        accepted.map { check -> check.challenge }.unique().filter { _id -> settings.baselines }.map { id ->
            def files = challenges[id]
            [id, files.template + files.trainTemplate + files.trainCounts, files.genome, files.truth, files.mask]
        },
        judging,
        code,
    )

    // With many entries, consolidation writes each one's assessments.
    ASSESS(
        SCORE.out.map { _entry, _id, score -> score }.toSortedList().filter { all -> !settings.participants && all.size() == challenges.size() },
        optionsOf(settings, ['community_id', 'event_label']),
        code,
    )

    emit:
    SCORE.out.map { entry, _id, score -> [key: entry.key, record: score] }.mix(BASELINES.out.flatMap { all -> all.collect { score -> [record: score] } })
}

def shardsOf(check, files, settings) {
    def probed = readJson(check.record).source
    def count = (settings.shards ?: Math.ceil(probed.positions / 50000000)).toInteger()
    // A URL has no version but the name that it gives itself.
    def predictor = check.predictor + (check.predictor.kind == 'url' ? [version: probed.predictor_name] : [:])
    (0..<count).collect { shard -> [check.entry, check.challenge, predictor, shard, count, files.template, files.genome, files.description] }
}

def wholePredictions(shards, challenges, settings) {
    def groups = shards.collect { entry, id, count, outputs -> [entry: entry, id: id, count: count, outputs: outputs] }.groupBy { shard -> [shard.entry.key, shard.id] }
    groups.values().findAll { group -> group.size() == group.first().count }.collect { group ->
        def first = group.first()
        def outputs = group.collectMany { shard -> shard.outputs }.sort { path -> path.name }
        [first.entry, first.id, settings.participants ? first.entry.key + '/' : '', outputs, challenges[first.id].template, challenges[first.id].description]
    }
}

process PREDICT {
    tag "${entry.key} ${challenge} ${shard + 1}/${shards}"
    label 'predictor'
    errorStrategy { retryOrNote(task, entry, challenge, 'interrupted') }
    scratch false
    beforeScript { startPredictor(predictor, code, task.container) }
    afterScript 'stop_predictor'
    containerOptions { joinPredictor() }

    input:
    tuple val(entry), val(challenge), val(predictor), val(shard), val(shards), path('challenge/for_participants/*'), path('challenge/genome/*'), path('challenge/*')
    val options
    path code, stageAs: 'code'

    output:
    tuple val(entry), val(challenge), val(shards), path('shard*', arity: '2')

    script:
    """
    python3 code/bin/epic-bench step predict --url "\$(<predictor.url)" --challenge ${challenge} \\
        --shard ${shard} --shards ${shards} ${predictor.options} ${options}
    """
}

process GATHER {
    tag "${entry.key} ${challenge}"
    errorStrategy { retryOrNote(task, entry, challenge, 'interrupted') }

    input:
    tuple val(entry), val(challenge), val(folder), path('shards/*'), path('challenge/for_participants/*'), path('challenge/*')
    val options
    path 'code'

    output:
    tuple val(entry), val(challenge), path("submissions/${folder}${challenge}.txt.gz"), path("submissions/${folder}${challenge}.prediction.json"), stdout

    script:
    """
    python3 code/bin/epic-bench step gather --challenge ${challenge} ${options} submissions/${folder}
    """
}

process SCORE {
    tag "${entry.key} ${challenge}"
    errorStrategy { retryOrNote(task, entry, challenge, 'interrupted') }

    input:
    tuple val(entry), val(challenge), path('vector'), path('origin.json'), path('challenge/for_participants/*'), path('challenge/ground_truth/*'), path('challenge/scoring/*')
    val options
    path 'code'

    output:
    tuple val(entry), val(challenge), path('score.json')

    script:
    """
    python3 code/bin/epic-bench step score --participant=${quoted(entry.name)} --challenge ${challenge} ${options}
    """
}

process BASELINES {
    tag "${challenge}"
    errorStrategy { retryOrFinish(task) }

    input:
    tuple val(challenge), path('challenge/for_participants/*'), path('challenge/genome/*'), path('challenge/ground_truth/*'), path('challenge/scoring/*')
    val options
    path 'code'

    output:
    path '*.json', arity: '3'

    script:
    """
    python3 code/bin/epic-bench step baselines --challenge ${challenge} ${options}
    """
}

process ASSESS {
    errorStrategy { retryOrFinish(task) }

    input:
    path 'scores/?.json'
    val options
    path 'code'

    output:
    path 'assessment_results.json'

    script:
    """
    python3 code/bin/epic-bench step assess ${options}
    """
}
