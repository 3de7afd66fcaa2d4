#!/usr/bin/env nextflow

// EPIC Bench: scores models of transcription initiation, in OpenEBench's three steps.
//
// Python decides, and Nextflow moves the files. Each process runs one class of bin/epic_bench/tasks/, whose
// fields it gets as task.json. The early tasks write lists of *jobs*. A job is a later task's fields, with the paths
// of the files to stage for it.

include { endRun ; escapeForStatistics } from './helpers/ending'
include { usage } from './helpers/usage'
include { CONSOLIDATION } from './subworkflows/consolidation'
include { METRICS } from './subworkflows/metrics'
include { PLANNING } from './subworkflows/planning'
include { VALIDATION } from './subworkflows/validation'

workflow {
    if (params.help.toString().equalsIgnoreCase('true')) {
        log.info(usage())
    }
    else {
        // The handlers run later, and see only this block's local variables. The subscriptions below fill `ending`.
        def metadata = workflow
        def ending = [claim: null, summary: null]
        // Nextflow 26 sets the error's text again after onComplete and rewrites its report, so onError escapes it too.
        workflow.onError = { escapeForStatistics(metadata) }
        workflow.onComplete = { endRun(metadata, ending.claim, ending.summary) }

        PLANNING(params)
        ch_code = PLANNING.out.code

        VALIDATION(
            PLANNING.out.plan,
            PLANNING.out.earlier_results,
            ch_code,
        )
        METRICS(
            VALIDATION.out.schedule,
            VALIDATION.out.checked_files,
            VALIDATION.out.networks,
            ch_code,
        )

        ch_outcomes = VALIDATION.out.outcomes.mix(METRICS.out.outcomes)
        CONSOLIDATION(
            PLANNING.out.plan,
            VALIDATION.out.schedule,
            VALIDATION.out.verdicts,
            METRICS.out.scores,
            METRICS.out.analyses,
            ch_outcomes,
            PLANNING.out.earlier_results,
            ch_code,
        )

        PLANNING.out.claim.subscribe { claim -> ending.claim = claim }
        CONSOLIDATION.out.summary.subscribe { summary -> ending.summary = summary }

        def nextflow_version = "Nextflow: \"${workflow.nextflow.version}\"\n".toString()
        ch_versions = PLANNING.out.versions
            .mix(VALIDATION.out.versions, METRICS.out.versions, CONSOLIDATION.out.versions)
            .map { versions -> versions.text }
            .unique()
            .collectFile(name: 'versions.yml', seed: nextflow_version, sort: true, cache: false)
        ch_versions.subscribe { versions -> versions.copyTo("${params.statsdir}/versions.yml") }
    }
}
