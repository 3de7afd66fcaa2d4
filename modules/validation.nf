// OpenEBench's first step: check each vector, or probe the Predictor, and give each entry a verdict.

include { listedEntry ; sentFor ; singleEntry } from './entries'
include { failuresOf ; retryOrFinish ; retryOrNote } from './failures'
include { askingAs ; joinPredictor ; startPredictor } from './predictor'
include { optionsOf ; quoted ; readJson ; stageable } from './staging'

workflow VALIDATION {
    take:
    settings
    challenges
    code

    main:
    def entries = settings.participants
        ? READ_PARTICIPANTS(stageable(settings.participants), code).flatMap { table -> readJson(table).collect { row -> listedEntry(row, settings) } }
        : channel.of(singleEntry(settings))

    CHECK(
        entries.filter { given -> given.sent }.flatMap { given ->
            challenges.collect { id, files -> [given.entry, id, sentFor(given.sent, id), files.template] }
        },
        challenges.size() == 1 ? '--only-challenge' : '',
        code,
    )
    PROBE(
        entries.filter { given -> given.predictor }.flatMap { given ->
            challenges.collect { id, files -> [given.entry, id, askingAs(given.predictor, settings), files.template, files.description] }
        },
        code,
    )
    def checks = CHECK.out
        .map { entry, id, outputs -> [entry: entry, challenge: id, record: outputs.find { path -> path.name != 'vector' }, vector: outputs.find { path -> path.name == 'vector' }] }
        .mix(PROBE.out.map { entry, id, predictor, record -> [entry: entry, challenge: id, record: record, predictor: predictor] })
        .toSortedList { one, other -> one.challenge <=> other.challenge }
        .map { all -> all.groupBy { check -> check.entry.key } }

    VERDICT(
        entries.combine(checks).map { given, checksByKey ->
            [given.entry, checksByKey.getOrDefault(given.entry.key, []).collect { check -> check.record }, failuresOf(given.entry)]
        },
        "${optionsOf(settings, ['community_id', 'event_label'])} --challenges ${challenges.keySet().join(',')}${settings.participants ? ' --may-skip' : ''}",
        code,
    )

    emit:
    VERDICT.out.verdict.combine(checks).map { entry, record, checksByKey ->
        def verdict = readJson(record)
        def accepted = verdict.status == 'ok' ? checksByKey[entry.key].findAll { check -> check.challenge in verdict.challenges } : []
        [entry: entry, record: record, status: verdict.status, reasons: verdict.reasons, accepted: accepted]
    }
}

process READ_PARTICIPANTS {
    errorStrategy { retryOrFinish(task) }

    input:
    path 'table/*'
    path 'code'

    output:
    path 'entries.json'

    script:
    """
    python3 code/bin/epic-bench step participants
    """
}

process CHECK {
    tag "${entry.key} ${challenge}"
    errorStrategy { retryOrNote(task, entry, challenge, 'interrupted') }

    input:
    tuple val(entry), val(challenge), path('sent/*'), path('challenge/for_participants/*')
    val options
    path 'code'

    output:
    tuple val(entry), val(challenge), path('{check.json,vector}', arity: '1..2')

    script:
    """
    python3 code/bin/epic-bench step check --challenge ${challenge} ${options}
    """
}

process PROBE {
    tag "${entry.key} ${challenge}"
    label 'predictor'
    errorStrategy { retryOrNote(task, entry, challenge, 'corrupted') }
    scratch false
    beforeScript { startPredictor(predictor, code, task.container) }
    afterScript 'stop_predictor'
    containerOptions { joinPredictor() }

    input:
    tuple val(entry), val(challenge), val(predictor), path('challenge/for_participants/*'), path('challenge/*')
    path code, stageAs: 'code'

    output:
    tuple val(entry), val(challenge), val(predictor), path('check.json')

    script:
    """
    python3 code/bin/epic-bench step probe --url "\$(<predictor.url)" --challenge ${challenge} ${predictor.options}
    """
}

process VERDICT {
    tag "${entry.key}"
    errorStrategy { retryOrFinish(task) }

    input:
    tuple val(entry), path('checks/?.json'), path('failures/?.json')
    val options
    path 'code'

    output:
    tuple val(entry), path('verdict.json'), emit: verdict
    path 'validation_result.json', emit: dataset

    script:
    """
    python3 code/bin/epic-bench step verdict --participant=${quoted(entry.name)} ${options}
    """
}
