// OpenEBench's second step: turn each model into a submission, and score every submission.

include { ended ; passed ; together } from '../helpers/outcomes'
include { inputsOf } from '../helpers/staging'
include { ANALYSE ; ASSESS ; BASELINES ; GATHER ; PREDICT ; READ_TRUTH ; SCORE } from '../modules/metrics'

workflow METRICS {
    take:
    planned
    code
    accepted

    main:
    PREDICT(accepted.filter { one -> one.meta.predictor }.combine(planned).flatMap { one, plan -> shardsOf(one, plan) }, code)
    shards = ended(PREDICT.out.result)
    wholes = whenWhole(passed(shards))
    GATHER(
        wholes.combine(planned).map { whole, plan ->
            inputsOf(plan, 'Gather', whole.meta + [folder: plan.has_many ? "submissions/${whole.meta.key}".toString() : 'submissions']) + [whole.files]
        },
        code,
    )
    gathered = ended(GATHER.out.result)

    // What the tasks that score get of a challenge's truth, beyond the files that the plan gives them.
    entered = accepted.map { one -> one.meta.subMap('challenge_id') }.unique().combine(planned).filter { _meta, plan -> !plan.settings.predict_only }
    READ_TRUTH(entered.filter { _meta, plan -> plan.is_truth_shared }.map { meta, plan -> inputsOf(plan, 'ReadTruth', meta) }, code)
    read = ended(READ_TRUTH.out.result)
    truths = read.map { one -> [one.meta, one.files] }.mix(entered.filter { _meta, plan -> !plan.is_truth_shared }.map { meta, _plan -> [meta, []] })

    // Each is a vector, a record of where that came from, and a model's raw values.
    predicted = passed(gathered).map { one -> [one.meta.subMap('participant', 'key', 'challenge_id'), one] }.join(wholes.map { whole -> [whole.meta, whole.files] })
    submissions = accepted.filter { one -> !one.meta.predictor }.map { one -> [one.meta, [one.files, one.record, []]] }
        .mix(predicted.map { meta, one, raw -> [meta, ['.txt.gz', '.json'].collect { ending -> one.files.find { path -> path.name.endsWith(ending) } } + [raw]] })
    SCORE(
        submissions.map { meta, files -> [meta.subMap('challenge_id'), meta, files] }.combine(truths, by: 0).combine(planned)
            .map { _challenge, meta, files, truth, plan -> inputsOf(plan, 'ScoreEntry', meta) + [truth] + files },
        code,
    )
    scored = ended(SCORE.out.result)
    BASELINES(truths.combine(planned).filter { _meta, _truth, plan -> plan.settings.baselines }.map { meta, truth, plan -> inputsOf(plan, 'ScoreBaselines', meta) + [truth] }, code)
    baselines = ended(BASELINES.out.result)

    // An entry that failed on any challenge is ranked on none, so it is left out of the analysis.
    ranked = submissions.join(passed(scored).map { one -> [one.meta, one.files] }).map { meta, files, score -> [meta: meta, score: score, vector: files.first()] }
        .toSortedList { a, b -> a.meta.key <=> b.meta.key }.map { all -> [all] }
        .combine(accepted.map { one -> one.meta.key }.toList().map { keys -> [keys] })
        .flatMap { all, keys -> all.findAll { one -> all*.meta*.key.count(one.meta.key) == keys.count(one.meta.key) }.groupBy { one -> one.meta.subMap('challenge_id') }.collect { meta, entries -> [meta, entries] } }
    ANALYSE(
        ranked.join(truths).combine(planned).filter { _meta, _entries, _truth, plan -> plan.settings.analyse }
            .map { meta, entries, truth, plan -> inputsOf(plan, 'Analyse', meta) + [truth, entries*.score.flatten(), entries*.vector.flatten()] },
        code,
    )
    analysed = ended(ANALYSE.out.result)

    // With many entries, consolidation writes each one's assessments.
    ASSESS(
        together(passed(scored).flatMap { one -> one.files }).combine(planned)
            .filter { all, plan -> !plan.has_many && all && all.size() == plan.challenges.size() }
            .map { all, plan -> inputsOf(plan, 'Assess', [:]) + [all] },
        code,
    )

    emit:
    scores = passed(scored).mix(baselines).flatMap { one -> one.files }
    analyses = analysed.flatMap { one -> one.files }
    outcomes = shards.mix(gathered, read, scored, analysed, baselines, ended(ASSESS.out.result)).map { one -> one.record }
    versions = PREDICT.out.versions.mix(GATHER.out.versions, READ_TRUTH.out.versions, SCORE.out.versions, ANALYSE.out.versions, BASELINES.out.versions, ASSESS.out.versions)
}

def shardsOf(probed, plan) {
    def count = (plan.settings.shards ?: Math.ceil(probed.outcome.source.positions / 50000000)).toInteger()
    (0..<count).collect { shard -> inputsOf(plan, 'Predict', probed.meta + [shard: shard, shards: count]) + [probed.files] }
}

// Passes on the shards of one entry and challenge as soon as the last of them is done.
def whenWhole(shards) {
    def done = [:]
    shards.flatMap { shard ->
        def whole = shard.meta.subMap('participant', 'key', 'challenge_id')
        done[whole] = done.getOrDefault(whole, []) + [shard.files]
        done[whole].size() < shard.meta.shards ? [] : [[meta: whole, files: done[whole].sum().sort { path -> path.name }]]
    }
}
