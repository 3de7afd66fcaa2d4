// OpenEBench's first step: check each submission, probe each model, and give each entry a verdict.
//
// A job is one task to run. Its `meta`, the map [entry: ..., challenge: ...], is the key for joining channels.
// taskFile(job) is its task.json, and stagedPaths(...) turns path strings into input files.
// A model is either a *network*, which is an uploaded ONNX file, or a *Predictor*, in a container or at a URL.

include { describe } from '../helpers/host'
include { recordOutcomes } from '../helpers/outcomes'
include { pathOf ; readJson ; stagedPaths ; storedJson ; taskFile } from '../helpers/staging'
include { CHECK ; PROBE ; TRIAGE ; VERDICT } from '../modules/validation'

workflow VALIDATION {
    take:
    ch_plan            // the entries, the challenges and the settings
    ch_earlier_results // the folder of the results that the run carries on, or []
    ch_code            // the folder with the Python package, which every task runs

    main:
    // A task sees only what is staged for it, so TRIAGE is told what lies at each entry's path.
    // TRIAGE then lists the jobs for CHECK and PROBE, and refuses the other entries.
    ch_triage_task = ch_plan.map { plan ->
        def found = plan.paths_to_describe.collectEntries { path -> [path, describe(pathOf(path), plan.folder_depth)] }
        [storedJson([plan: plan, found: found]), stagedPaths(plan.templates*.path)]
    }
    TRIAGE(ch_triage_task, ch_code)
    ch_jobs = TRIAGE.out.jobs.map { jobs -> readJson(jobs) }

    // CHECK finds a valid submission in an upload, or a network, or neither.
    ch_uploads = ch_jobs
        .flatMap { jobs -> jobs.checks }
        .map { job ->
            def upload = stagedPaths(job.upload)
            def weights = stagedPaths(job.weights)
            [job.meta, taskFile(job), stagedPaths(job.challenge_files), upload, weights]
        }
    CHECK(ch_uploads, ch_code)

    // Every upload has a job for PROBE, but the join below drops that job unless CHECK emitted a network.
    // A Predictor has no files, so it is joined to [] and is always probed.
    ch_probe_jobs = ch_jobs
        .flatMap { jobs -> jobs.probes }
        .branch { job ->
            of_upload: job.model.kind == 'onnx'
            of_predictor: true
        }
    ch_networks = ch_probe_jobs.of_predictor
        .map { job -> [job.meta, []] }
        .mix(CHECK.out.network)
    ch_models = ch_probe_jobs.of_upload
        .mix(ch_probe_jobs.of_predictor)
        .map { job -> [job.meta, taskFile(job), stagedPaths(job.challenge_files), job.model] }
        .join(ch_networks)
    PROBE(ch_models, ch_code)

    // All entries wait for VERDICT, which also checks that they can be ranked with the earlier results. A model may
    // take hours, and should not start in a run that is sure to fail.
    // recordOutcomes passes the outcomes on, but stops the run at an error that is no entry's fault.
    ch_outcome_files = TRIAGE.out.outcome.mix(CHECK.out.outcome, PROBE.out.outcome)
    ch_outcomes = recordOutcomes(ch_outcome_files)
    ch_outcome_list = ch_outcomes.toSortedList()
    ch_verdict_task = ch_jobs.map { jobs -> taskFile(jobs.verdict) }
    VERDICT(ch_verdict_task, ch_outcome_list, ch_earlier_results, ch_code)

    ch_schedule = VERDICT.out.schedule.map { schedule -> readJson(schedule) }
    ch_verdict_outcome = recordOutcomes(VERDICT.out.outcome)
    ch_all_outcomes = ch_outcomes.mix(ch_verdict_outcome)
    ch_versions = TRIAGE.out.versions.mix(CHECK.out.versions, PROBE.out.versions, VERDICT.out.versions)

    emit:
    schedule = ch_schedule               // one map, with a list of the remaining jobs for each process
    verdicts = VERDICT.out.verdicts      // one file, with each entry's verdict
    checked_files = CHECK.out.submission // [meta, packed values, the file as it was sent]
    networks = ch_networks               // [meta, an ONNX model's files, or [] for a Predictor]
    outcomes = ch_all_outcomes           // a file for each task, with its errors and warnings
    versions = ch_versions               // a file for each task, with its tools' versions
}
