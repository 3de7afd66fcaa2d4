// OpenEBench's first step: check each vector, or probe the Predictor, and give each entry a verdict.

include { printAtExit } from '../helpers/console'
include { caseOf ; challengesOf ; listedEntry ; onnxModel ; sentFor ; singleEntry ; standingEntry } from '../helpers/entries'
include { failuresOf } from '../helpers/failures'
include { published } from '../helpers/publishing'
include { inputsOf ; pathOf ; readJson ; stageable } from '../helpers/staging'
include { CHECK ; CHECK_HISTORY ; PROBE ; READ_PARTICIPANTS ; READ_STANDING ; VERDICT } from '../modules/validation'

workflow VALIDATION {
    take:
    planned
    code

    main:
    READ_PARTICIPANTS(planned.flatMap { plan -> plan.settings.participants ? [stageable(pathOf(plan.settings.participants))] : [] }, code)
    READ_STANDING(planned.flatMap { plan -> plan.rescored ? [inputsOf(plan, 'standing', [:]) + [plan.rescored]] : [] }, code)
    entries = READ_PARTICIPANTS.out.entries.mix(READ_STANDING.out.entries).combine(planned)
        .flatMap { table, plan -> readJson(table).collect { row -> plan.rescored ? standingEntry(row, plan) : listedEntry(row, plan) } }
        .mix(planned.flatMap { plan -> plan.has_entries && !plan.has_many ? [singleEntry(plan)] : [] })
    cases = entries.combine(planned).flatMap { entry, plan -> challengesOf(entry, plan).collect { id -> [caseOf(entry, id), plan] } }

    CHECK(
        cases.filter { one, _plan -> one.sent }.map { one, plan ->
            inputsOf(plan, 'check', one.meta, [sent: one.sent.toRealPath().toString(), sha256: one.sha256]) + sentFor(one.sent, one.meta.challenge_id)
        },
        code,
    )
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
            inputsOf(plan, 'verdict', entry.meta, [challenges: challengesOf(entry, plan)]) + [checksByKey.getOrDefault(entry.meta.key, [])*.record, failuresOf(entry.meta)]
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
    everyone = decided.toSortedList { one, other -> one.meta.key <=> other.meta.key }.map { all -> [verdicts: all] }.combine(planned)
    CHECK_HISTORY(
        everyone.filter { all, plan -> plan.earlier && (all.verdicts || !plan.has_entries) }.map { all, plan -> inputsOf(plan, 'history', [:]) + [all.verdicts*.record, plan.earlier] },
        code,
    )
    sound = CHECK_HISTORY.out.passed.mix(planned.filter { plan -> !plan.earlier }).combine(everyone).map { _passed, all, plan ->
        // Standing files are scored all together or not at all.
        def isHalted = plan.rescored && all.verdicts.any { verdict -> !verdict.accepted }
        [verdicts: all.verdicts.collect { verdict -> isHalted ? verdict + [accepted: []] : verdict }]
    }
    READ_PARTICIPANTS.out.refusal.mix(READ_STANDING.out.refusal, CHECK_HISTORY.out.refusal).map { refusal ->
        printAtExit(refusal.getText('UTF-8'))
        error('Nothing was ranked, for the reason below.')
    }

    emit:
    outcome = sound
    warnings = READ_PARTICIPANTS.out.warnings.mix(READ_STANDING.out.warnings, CHECK.out.warnings, PROBE.out.warnings)
}
