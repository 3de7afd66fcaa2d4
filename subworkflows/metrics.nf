// OpenEBench's second step: turn each Predictor into a submission, and score every submission.

include { published } from '../helpers/publishing'
include { inputsOf ; readJson } from '../helpers/staging'
include { ASSESS ; BASELINES ; GATHER ; PREDICT ; SCORE } from '../modules/metrics'

workflow METRICS {
    take:
    planned
    code
    verdicts

    main:
    accepted = verdicts.flatMap { verdict -> verdict.accepted }

    PREDICT(accepted.filter { check -> check.meta.predictor }.combine(planned).flatMap { check, plan -> shardsOf(check, plan) }, code)
    GATHER(
        whenWhole(PREDICT.out.shard).combine(planned).map { whole, plan ->
            inputsOf(plan, 'gather', whole.meta + [folder: plan.settings.participants ? "submissions/${whole.meta.key}".toString() : 'submissions']) + [whole.files]
        },
        code,
    )
    published(GATHER.out.files, planned)

    submissions = accepted.filter { check -> check.vector }.mix(GATHER.out.submission.map { meta, vector, record -> [meta: meta, vector: vector, record: record] })
    SCORE(submissions.combine(planned).filter { _one, plan -> !plan.settings.predict_only }.map { one, plan -> inputsOf(plan, 'score', one.meta) + [one.vector, one.record] }, code)

    entered = accepted.map { check -> check.meta.subMap('challenge_id') }.unique().combine(planned)
    BASELINES(entered.filter { _meta, plan -> plan.settings.baselines }.map { meta, plan -> inputsOf(plan, 'baselines', meta) }, code)

    // With many entries, consolidation writes each one's assessments.
    ASSESS(
        SCORE.out.score.toSortedList().map { all -> [scores: all] }.combine(planned)
            .filter { all, plan -> !plan.settings.participants && all.scores.size() == plan.challenges.size() }
            .map { all, plan -> inputsOf(plan, 'assess', [:]) + [all.scores] },
        code,
    )
    published(ASSESS.out.datasets, planned)

    emit:
    scores = SCORE.out.score.mix(BASELINES.out.scores.flatMap { all -> all })
    warnings = PREDICT.out.warnings.mix(GATHER.out.warnings, SCORE.out.warnings, BASELINES.out.warnings)
}

def shardsOf(check, plan) {
    def probed = readJson(check.record).source
    def count = (plan.settings.shards ?: Math.ceil(probed.positions / 50000000)).toInteger()
    // A URL has no version but the name that it gives itself.
    def predictor = check.meta.predictor + (check.meta.predictor.kind == 'url' ? [version: probed.predictor_name] : [:])
    (0..<count).collect { shard -> inputsOf(plan, 'predict', check.meta + [predictor: predictor, shard: shard, shards: count]) + [check.model] }
}

// Passes on the shards of one entry and challenge as soon as the last of them is done.
def whenWhole(shards) {
    def done = [:]
    shards.flatMap { meta, files ->
        def whole = meta.subMap('participant', 'key', 'challenge_id')
        done[whole] = done.getOrDefault(whole, []) + [files]
        done[whole].size() < meta.shards ? [] : [[meta: whole, files: done[whole].sum().sort { path -> path.name }]]
    }
}
