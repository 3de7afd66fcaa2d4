#!/usr/bin/env nextflow

// EPIC Bench: scores models of transcription initiation, in OpenEBench's three steps.
//
// Python decides, and Nextflow moves the files. Each process runs one class of bin/epic_bench/tasks/, whose
// fields it gets as task.json. The early tasks write lists of jobs, which say what the later ones are.

include { endRun ; escapeForStatistics } from './helpers/ending'
include { usage } from './helpers/launch'
include { requireSharedFolder ; storedCode } from './helpers/staging'
include { CONSOLIDATION } from './subworkflows/consolidation'
include { METRICS } from './subworkflows/metrics'
include { PLANNING } from './subworkflows/planning'
include { VALIDATION } from './subworkflows/validation'

workflow {
    if (params.help.toString().equalsIgnoreCase('true')) {
        log.info(usage())
    }
    else {
        // The handlers run outside this block, and see only its own variables. The channels below fill `ending`.
        def metadata = workflow
        def ending = [claim: null, summary: null]
        // Nextflow 26 sets the error's text anew after onComplete, and writes its report again.
        workflow.onError = { escapeForStatistics(metadata) }
        workflow.onComplete = { endRun(metadata, ending.claim, ending.summary) }

        requireSharedFolder(workflow.workDir)
        def code = storedCode()

        PLANNING(params, code)
        VALIDATION(
            PLANNING.out.plan,
            PLANNING.out.earlier_results,
            code,
        )
        METRICS(
            VALIDATION.out.schedule,
            VALIDATION.out.checked_files,
            VALIDATION.out.networks,
            code,
        )
        CONSOLIDATION(
            PLANNING.out.plan,
            VALIDATION.out.schedule,
            VALIDATION.out.verdicts,
            METRICS.out.scores,
            METRICS.out.analyses,
            VALIDATION.out.outcomes.mix(METRICS.out.outcomes),
            PLANNING.out.earlier_results,
            code,
        )

        PLANNING.out.claim.subscribe { claim -> ending.claim = claim }
        CONSOLIDATION.out.summary.subscribe { summary -> ending.summary = summary }

        def nextflow_version = "Nextflow: \"${workflow.nextflow.version}\"\n".toString()
        PLANNING.out.versions
            .mix(VALIDATION.out.versions, METRICS.out.versions, CONSOLIDATION.out.versions)
            .map { versions -> versions.text }
            .unique()
            .collectFile(name: 'versions.yml', seed: nextflow_version, sort: true, cache: false)
            .subscribe { versions -> versions.copyTo("${params.statsdir}/versions.yml") }
    }
}
