// OpenEBench's third step: merge with the earlier results, rank, plot and export.
//
// A job is one task to run. taskFile(job) is its task.json, and stagedPaths(...) turns the text of paths into
// input files. Lists are sorted so that -resume finds the same inputs again.

include { recordOutcomes } from '../helpers/outcomes'
include { readJson ; stagedPaths ; taskFile } from '../helpers/staging'
include { CONSOLIDATE ; FINGERPRINT } from '../modules/consolidation'

workflow CONSOLIDATION {
    take:
    ch_plan            // the entries, the challenges and the settings
    ch_schedule        // one map, with the lists of jobs
    ch_verdicts        // one file, with each entry's verdict after validation
    ch_scores          // a file for each entry or baseline on each challenge
    ch_analyses        // a file for each challenge that was analysed
    ch_outcomes        // a file for each task so far, with its errors and warnings
    ch_earlier_results // the folder of the results that the run carries on, or []
    ch_code            // the folder with the Python package, which every task runs

    main:
    // Earlier scores stay valid only while their challenge's truth is unchanged. FINGERPRINT computes the checksums
    // that CONSOLIDATE compares, even for a challenge that has no entry in this run.
    ch_carried_truths = ch_schedule
        .flatMap { schedule -> schedule.fingerprint }
        .map { job -> [job.meta, taskFile(job), stagedPaths(job.challenge_files)] }
    FINGERPRINT(ch_carried_truths, ch_code)

    ch_consolidate_task = ch_schedule.map { schedule -> taskFile(schedule.consolidate) }
    ch_score_list = ch_scores.toSortedList()
    ch_analysis_list = ch_analyses.toSortedList()
    ch_fingerprint_list = FINGERPRINT.out.fingerprint.toSortedList()
    // recordOutcomes passes the outcomes on, but stops the run at an error that is no entry's fault.
    ch_outcome_list = recordOutcomes(FINGERPRINT.out.outcome)
        .mix(ch_outcomes)
        .toSortedList()
    CONSOLIDATE(
        ch_consolidate_task,
        ch_verdicts,
        ch_score_list,
        ch_analysis_list,
        ch_fingerprint_list,
        ch_outcome_list,
        ch_earlier_results,
        ch_code,
    )

    ch_summary = recordOutcomes(CONSOLIDATE.out.outcome)
        .combine(CONSOLIDATE.out.summary)
        .combine(ch_plan)
        .map { outcome, summary, plan -> summaryOf(readJson(outcome), summary, plan) }
    ch_versions = FINGERPRINT.out.versions.mix(CONSOLIDATE.out.versions)

    emit:
    summary = ch_summary // [text: what to print at the end, is_failure: whether the run must exit with 1]
    versions = ch_versions
}

// Returns the summary's `text`, and `is_failure`, which is true if the run's only entry was refused.
// The text ends with the paths of the results, except after such a refusal and in a stub run.
def summaryOf(outcome, summary, plan) {
    def is_failure = outcome.is_refused == true
    def lines = [summary.getText('UTF-8')]
    if (!is_failure && !workflow.stubRun) {
        lines.addAll(plan.where_to_look)
    }
    return [text: lines.join('\n'), is_failure: is_failure]
}
