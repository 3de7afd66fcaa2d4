// OpenEBench's first step: check each submission, probe each model, and give each entry a verdict.
//
// A job is one task to run. Its `meta`, the map [entry: ..., challenge: ...], is the key for joining channels.
// taskFile(job) is its task.json, and stagedPaths(...) are files outside the work folder, ready to be staged.

include { describe } from '../helpers/host'
include { recordOutcomes } from '../helpers/outcomes'
include { pathOf ; readJson ; stagedPaths ; storedJson ; taskFile } from '../helpers/staging'
include { CHECK ; PROBE ; TRIAGE ; VERDICT } from '../modules/validation'

workflow VALIDATION {
    take:
    ch_plan            // the entries, the challenges and the settings
    ch_earlier_results // the folder of the results that the run carries on, or []
    code               // the folder with the Python package, which every task runs

    main:
    // A task sees only what is staged for it, so TRIAGE is told what lies at each entry's path.
    // It then lists what to check and what to probe, and refuses the rest.
    ch_triage_task = ch_plan.map { plan ->
        def found = plan.paths_to_describe.collectEntries { path -> [path, describe(pathOf(path), plan.folder_depth)] }
        [storedJson([plan: plan, found: found]), stagedPaths(plan.templates*.path)]
    }
    TRIAGE(ch_triage_task, code)
    ch_jobs = TRIAGE.out.jobs.map { jobs -> readJson(jobs) }

    // An upload turns out to be a sound submission, an ONNX network, or neither.
    ch_uploads = ch_jobs
        .flatMap { jobs -> jobs.checks }
        .map { job ->
            def upload = stagedPaths(job.upload)
            def weights = stagedPaths(job.weights)
            [job.meta, taskFile(job), stagedPaths(job.challenge_files), upload, weights]
        }
    CHECK(ch_uploads, code)

    // Every upload has a job for a probe, which runs only if its check finds a network.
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
    PROBE(ch_models, code)

    // All entries wait for the verdicts, which also hold them against the earlier results. A Predictor may
    // take hours, and should not start in a run that cannot end well.
    ch_outcomes = recordOutcomes(TRIAGE.out.outcome.mix(CHECK.out.outcome, PROBE.out.outcome))
    ch_verdict_task = ch_jobs.map { jobs -> taskFile(jobs.verdict) }
    VERDICT(ch_verdict_task, ch_outcomes.toSortedList(), ch_earlier_results, code)
    ch_verdict_outcome = recordOutcomes(VERDICT.out.outcome)

    emit:
    schedule = VERDICT.out.schedule.map { jobs -> readJson(jobs) } // all the jobs that remain, in lists
    verdicts = VERDICT.out.verdicts
    checked_files = CHECK.out.submission // [meta, packed values, the file as it was sent]
    networks = ch_networks               // [meta, an ONNX model's files, or [] for a Predictor]
    outcomes = ch_outcomes.mix(ch_verdict_outcome)
    versions = TRIAGE.out.versions.mix(CHECK.out.versions, PROBE.out.versions, VERDICT.out.versions)
}
