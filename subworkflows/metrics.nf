// OpenEBench's second step: turn each Predictor into a submission, and score every submission.

include { published } from '../helpers/publishing'
include { inputsOf ; readJson } from '../helpers/staging'
include { ASSESS ; BASELINES ; GATHER ; PREDICT ; READ_TRUTH ; SCORE } from '../modules/metrics'

workflow METRICS {
    take:
    planned
    code
    validated

    main:
    accepted = validated.flatMap { all -> all.verdicts.collectMany { verdict -> verdict.accepted } }

    PREDICT(accepted.filter { check -> check.meta.predictor }.combine(planned).flatMap { check, plan -> shardsOf(check, plan) }, code)
    GATHER(
        whenWhole(PREDICT.out.shard).combine(planned).map { whole, plan ->
            inputsOf(plan, 'gather', whole.meta + [folder: plan.has_many ? "submissions/${whole.meta.key}".toString() : 'submissions']) + [whole.files]
        },
        code,
    )
    published(GATHER.out.files, planned)

    // What the tasks that score get of a challenge's truth, beyond the files that the plan gives them.
    entered = accepted.map { check -> check.meta.subMap('challenge_id') }.unique().combine(planned).filter { _meta, plan -> !plan.settings.predict_only }
    READ_TRUTH(entered.filter { _meta, plan -> plan.is_truth_shared }.map { meta, plan -> inputsOf(plan, 'truth', meta) }, code)
    truths = READ_TRUTH.out.scorer.mix(entered.filter { _meta, plan -> !plan.is_truth_shared }.map { meta, _plan -> [meta, []] })

    submissions = accepted.filter { check -> check.vector }.mix(GATHER.out.submission.map { meta, vector, record -> [meta: meta, vector: vector, record: record] })
    SCORE(
        submissions.map { one -> [one.meta.subMap('challenge_id'), one] }.combine(truths, by: 0).combine(planned).map { _meta, one, truth, plan ->
            inputsOf(plan, 'score', one.meta) + [truth, one.vector, one.record]
        },
        code,
    )
    BASELINES(truths.combine(planned).filter { _meta, _truth, plan -> plan.settings.baselines }.map { meta, truth, plan -> inputsOf(plan, 'baselines', meta) + [truth] }, code)

    // With many entries, consolidation writes each one's assessments.
    ASSESS(
        SCORE.out.score.toSortedList().map { all -> [scores: all] }.combine(planned)
            .filter { all, plan -> !plan.has_many && all.scores && all.scores.size() == plan.challenges.size() }
            .map { all, plan -> inputsOf(plan, 'assess', [:]) + [all.scores] },
        code,
    )
    published(ASSESS.out.datasets, planned)

    emit:
    scores = SCORE.out.score.mix(BASELINES.out.scores.flatMap { all -> all })
    warnings = PREDICT.out.warnings.mix(GATHER.out.warnings, READ_TRUTH.out.warnings, SCORE.out.warnings, BASELINES.out.warnings)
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
