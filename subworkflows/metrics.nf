// OpenEBench's second step: turn each model into a submission, and score every submission.
//
//     a model ----> PREDICT (in shards) --> GATHER --> a submission
//     an upload --> (checked during validation) -----> a submission
//     a submission and the truth --> SCORE --> ASSESS (only for a lone entry), ANALYSE (only with --analyse)
//     the truth's files --> READ_TRUTH --> the truth in one saved file, for SCORE, BASELINES and ANALYSE
//
// A *lone* entry is given with --input or --predictor, as OpenEBench gives it. Entries from --participants or
// --rescore are a *batch*, even if there is only one.
// A model is either a *network*, which is an uploaded ONNX file, or a *Predictor*, in a container or at a URL.
// A `vector` is the file that is scored: an upload's values as CHECK packed them in binary, or a model's
// submission as GATHER wrote it in gzipped text.
//
// Validation has already decided what runs: the schedule has a list of jobs for each process, which may be
// empty. This workflow only joins each job to the files that earlier tasks made for it.
//
// A job's `meta` is the key for those joins: the map [entry: ..., challenge: ...]. A job that concerns no entry has
// the map [challenge: ...], which is called challenge_meta below.
// taskFile(job) is the job's settings as a file. job.challenge_files are the paths of those of the challenge's files
// that its task may read, and stagedPaths(...) turns them into input files.
//
// A task that fails for a known reason leaves only its outcome, a file with that reason. So the joins drop
// whatever would have followed it, and the other entries go on. But an error that is no entry's fault, such as a
// damaged truth or a full disk, stops the whole run.

include { recordOutcomes } from '../helpers/outcomes'
include { stagedPaths ; taskFile } from '../helpers/staging'
include { ANALYSE ; ASSESS ; BASELINES ; GATHER ; PREDICT ; READ_TRUTH ; SCORE } from '../modules/metrics'

workflow METRICS {
    take:
    ch_schedule      // one map, with the lists of jobs
    ch_checked_files // [meta, vector, the file as it was sent], for each submission that was uploaded
    ch_model_files   // [meta, an ONNX model's files, or [] for a Predictor], for each model
    ch_code          // the folder with the Python package, which every task runs

    main:
    //
    // Run each model over its challenge. A shard is a share of the positions, and has a task of its own.
    // job.model says how to start or reach the model, and job.shard is the map [number: ..., count: ...].
    //
    ch_shards_to_predict = ch_schedule
        .flatMap { schedule -> schedule.predict }
        .map { job -> [job.meta, taskFile(job), stagedPaths(job.challenge_files), job.model, job.shard] }
        .combine(ch_model_files, by: 0)
    PREDICT(ch_shards_to_predict, ch_code)

    // Each shard leaves a file of raw values, which are the model's unrounded scores, and a JSON record of them.
    // [meta, both files of all its shards], once the last shard is done. If a shard has failed, the group is dropped.
    // Here and below, lists are sorted so that -resume finds the same inputs again.
    ch_shard_files = PREDICT.out.shard
        .map { meta, shard, values, shard_record -> [groupKey(meta, shard.count), values, shard_record] }
        .groupTuple()
        .map { key, values, records -> [key.getGroupTarget(), (values + records).sort { path -> path.name }] }

    // Map each model's raw values to a submission: a score from 0 to 1, with five decimals, for each position.
    ch_predictions_to_gather = ch_schedule
        .flatMap { schedule -> schedule.gather }
        .map { job -> [job.meta, taskFile(job), stagedPaths(job.challenge_files)] }
        .join(ch_shard_files)
    GATHER(ch_predictions_to_gather, ch_code)

    //
    // For a batch, read each challenge's truth once, and save it for all the entries.
    //
    ch_truths_to_read = ch_schedule
        .flatMap { schedule -> schedule.read_truth }
        .map { job -> [job.meta, taskFile(job), stagedPaths(job.challenge_files)] }
    READ_TRUTH(ch_truths_to_read, ch_code)

    // [challenge_meta, the saved truth]. For a lone entry none is saved, since OpenEBench may hand the work folder
    // to the sender. The schedule lists those challenges: their tasks get [], and read the gold standard themselves.
    ch_truths = ch_schedule
        .flatMap { schedule -> schedule.challenges_without_saved_truth }
        .map { challenge_meta -> [challenge_meta, []] }
        .mix(READ_TRUTH.out.truth)

    //
    // Score each submission, whether it was uploaded or made by a model.
    //
    // [meta, vector, the file as it was sent, GATHER's record of the whole prediction, the shards' files].
    // [] stands for no file: an upload lacks the last two, and a model's submission was not sent.
    // SCORE needs a model's raw values for the figures that compare rates with reads, such as jsd.
    ch_uploaded = ch_checked_files.map { meta, vector, upload -> [meta, vector, upload, [], []] }
    ch_submissions = GATHER.out.submission
        .join(ch_shard_files)
        .map { meta, vector, prediction_record, shard_files -> [meta, vector, [], prediction_record, shard_files] }
        .mix(ch_uploaded)

    ch_submissions_to_score = ch_schedule
        .flatMap { schedule -> schedule.score }
        .map { job -> [job.meta.subMap('challenge'), job] }
        .combine(ch_truths, by: 0)
        .map { _challenge_meta, job, truth -> [job.meta, taskFile(job), stagedPaths(job.challenge_files), truth] }
        .join(ch_submissions)
    SCORE(ch_submissions_to_score, ch_code)
    ch_entry_scores = SCORE.out.score.map { _meta, score -> score }

    // Train the baselines (chance, the dinucleotide and the hexamer), and score them like entries.
    ch_baselines_to_score = ch_schedule
        .flatMap { schedule -> schedule.baselines }
        .map { job -> [job.meta, taskFile(job), stagedPaths(job.challenge_files)] }
        .join(ch_truths)
    BASELINES(ch_baselines_to_score, ch_code)

    //
    // With --analyse, read all of a challenge's scored submissions again, to compare them with each other.
    //
    ch_vectors = ch_submissions.map { meta, vector, _upload, _prediction_record, _shard_files -> [meta, vector] }

    // [challenge_meta, the scores, the vectors], with both lists in the order of the entries.
    ch_scored_by_challenge = SCORE.out.score
        .join(ch_vectors)
        .map { meta, score, vector -> [meta.subMap('challenge'), [entry: meta.entry, score: score, vector: vector]] }
        .groupTuple(sort: { scored -> scored.entry })
        .map { challenge_meta, entries -> [challenge_meta, entries*.score, entries*.vector] }

    ch_challenges_to_analyse = ch_schedule
        .flatMap { schedule -> schedule.analyse }
        .map { job -> [job.meta, taskFile(job), stagedPaths(job.challenge_files)] }
        .join(ch_truths)
        .join(ch_scored_by_challenge)
    ANALYSE(ch_challenges_to_analyse, ch_code)

    //
    // Write a lone entry's scores as OpenEBench's assessments. For a batch, consolidation does that.
    // ASSESS has no join, so it also runs if a score is missing, and then writes no assessment_results.json.
    // No later task reads the file, so it is not emitted: conf/publishing.config copies it to --assessment_results.
    //
    ch_assess_task = ch_schedule
        .flatMap { schedule -> schedule.assess }
        .map { job -> taskFile(job) }
    ch_score_list = ch_entry_scores.toSortedList()
    ASSESS(ch_assess_task, ch_score_list, ch_code)

    // recordOutcomes passes the outcomes on, but stops the run at an error that is no entry's fault.
    ch_outcomes = PREDICT.out.outcome
        .mix(GATHER.out.outcome, READ_TRUTH.out.outcome, SCORE.out.outcome)
        .mix(BASELINES.out.outcome, ANALYSE.out.outcome, ASSESS.out.outcome)
    ch_versions = PREDICT.out.versions
        .mix(GATHER.out.versions, READ_TRUTH.out.versions, SCORE.out.versions)
        .mix(BASELINES.out.versions, ANALYSE.out.versions, ASSESS.out.versions)
    ch_baseline_scores = BASELINES.out.scores.flatMap { scores -> scores }
    ch_scores = ch_entry_scores.mix(ch_baseline_scores)

    emit:
    scores = ch_scores                     // a file for each entry or baseline on each challenge
    analyses = ANALYSE.out.analysis        // a file for each challenge that was analysed
    outcomes = recordOutcomes(ch_outcomes) // a file for each task, with its errors and warnings
    versions = ch_versions                 // a file for each task, with its tools' versions
}
