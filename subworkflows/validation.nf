// OpenEBench's first step: check each vector, or probe the Predictor, and give each entry a verdict.

include { listedEntry ; onnxModel ; sentFor ; singleEntry } from '../helpers/entries'
include { failuresOf } from '../helpers/failures'
include { published } from '../helpers/publishing'
include { inputsOf ; pathOf ; readJson ; stageable } from '../helpers/staging'
include { CHECK ; CHECK_HISTORY ; PROBE ; READ_PARTICIPANTS ; VERDICT } from '../modules/validation'

workflow VALIDATION {
    take:
    planned
    code

    main:
    READ_PARTICIPANTS(planned.flatMap { plan -> plan.settings.participants ? [stageable(pathOf(plan.settings.participants))] : [] }, code)
    entries = READ_PARTICIPANTS.out.entries.combine(planned)
        .flatMap { table, plan -> readJson(table).collect { row -> listedEntry(row, plan) } }
        .mix(planned.flatMap { plan -> plan.settings.participants ? [] : [singleEntry(plan)] })
    cases = entries.combine(planned).flatMap { entry, plan ->
        plan.challenges.keySet().collect { id -> [entry + [meta: entry.meta + [challenge_id: id]], plan] }
    }

    CHECK(cases.filter { one, _plan -> one.sent }.map { one, plan -> inputsOf(plan, 'check', one.meta) + sentFor(one.sent, one.meta.challenge_id) }, code)
    models = cases.filter { one, _plan -> one.predictor }.map { one, _plan -> [meta: one.meta + [predictor: one.predictor], model: []] }
        .mix(CHECK.out.model.map { meta, model -> [meta: meta + [predictor: onnxModel()], model: model] })
    PROBE(models.combine(planned).map { one, plan -> inputsOf(plan, 'probe', one.meta) + [one.model] }, code)

    // Only when every check has ended is it known which have failed.
    checks = CHECK.out.record.join(CHECK.out.vector, remainder: true).map { meta, record, vector -> [meta: meta, record: record, vector: vector] }
        .mix(PROBE.out.record.join(models.map { one -> [one.meta, one] }).map { _meta, record, one -> one + [record: record] })
        .toSortedList { one, other -> one.record <=> other.record }
        .map { all -> all.groupBy { check -> check.meta.key } }

    VERDICT(
        entries.combine(checks).combine(planned).map { entry, checksByKey, plan ->
            inputsOf(plan, 'verdict', entry.meta) + [checksByKey.getOrDefault(entry.meta.key, [])*.record, failuresOf(entry.meta)]
        },
        code,
    )
    published(VERDICT.out.dataset, planned)
    decided = VERDICT.out.record.combine(checks).map { meta, record, checksByKey ->
        def verdict = readJson(record)
        def accepted = verdict.status == 'ok' ? checksByKey[meta.key].findAll { check -> check.meta.challenge_id in verdict.challenges } : []
        [meta: meta, record: record, accepted: accepted]
    }

    // Entries wait until assess_dir is known to be sound, since a Predictor may take hours.
    records = decided.map { verdict -> verdict.record }.toSortedList().map { all -> [records: all] }.combine(planned)
    CHECK_HISTORY(records.filter { _all, plan -> plan.earlier }.map { all, plan -> inputsOf(plan, 'history', [:]) + [all.records, plan.earlier] }, code)
    passed = CHECK_HISTORY.out.passed.mix(planned.filter { plan -> !plan.earlier })

    emit:
    verdicts = decided.combine(passed).map { verdict, _passed -> verdict }
    warnings = READ_PARTICIPANTS.out.warnings.mix(CHECK.out.warnings, PROBE.out.warnings)
}
