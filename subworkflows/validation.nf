// OpenEBench's first step: check each vector, or probe the Predictor, and give each entry a verdict.

include { casesOf ; onnxModel ; sentFor } from '../helpers/entries'
include { ended ; passed ; refusedOutcome ; together } from '../helpers/outcomes'
include { inputsOf ; readJson } from '../helpers/staging'
include { CHECK ; PROBE ; VERDICT } from '../modules/validation'

workflow VALIDATION {
    take:
    planned
    code

    main:
    cases = planned.flatMap { plan -> plan.entries.collectMany { entry -> casesOf(entry, plan) } }

    CHECK(
        cases.filter { one -> one.sent }.combine(planned).map { one, plan ->
            def sent = sentFor(one.sent, one.meta.challenge_id)
            inputsOf(plan, 'Check', one.meta, sent.fields + [sha256: one.sha256]) + sent.files
        },
        code,
    )
    checks = ended(CHECK.out.result)

    models = cases.filter { one -> one.predictor }.map { one -> [one.meta + [predictor: one.predictor], []] }
        .mix(passed(checks).filter { one -> one.outcome.is_model }.map { one -> [one.meta + [predictor: onnxModel()], one.files] })
    PROBE(models.combine(planned).map { meta, model, plan -> inputsOf(plan, 'Probe', meta) + [model] }, code)
    probes = ended(PROBE.out.result)

    refusals = cases.filter { one -> one.refusal }.map { one -> refusedOutcome(one.meta, one.refusal) }.unique()
    records = checks.mix(probes).map { one -> one.record }
    VERDICT(together(records.mix(refusals)).combine(planned).map { all, plan -> inputsOf(plan, 'Decide', [:]) + [all, plan.earlier] }, code)
    decided = ended(VERDICT.out.result).map { one -> one.files.find { path -> path.name == 'verdicts.json' } }

    // Entries wait for the verdicts, which also hold them against assess_dir, since a Predictor may take hours.
    rejected = decided.map { path -> [readJson(path).findAll { verdict -> verdict.status != 'ok' }*.participant_id] }
    sound = passed(checks).filter { one -> !one.outcome.is_model }
        .mix(passed(probes).map { one -> [one.meta, one] }.join(models).map { _meta, one, model -> one + [files: model] })

    emit:
    accepted = sound.combine(rejected).filter { one, names -> !(one.meta.participant in names) }.map { one, _names -> one }
    verdicts = decided
    outcomes = records
    versions = CHECK.out.versions.mix(PROBE.out.versions, VERDICT.out.versions)
}
