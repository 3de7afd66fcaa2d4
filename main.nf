#!/usr/bin/env nextflow

// EPIC Bench: scores models of transcription initiation, in OpenEBench's three steps.

include { escapeForStatistics ; usage } from './helpers/parameters'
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
        def metadata = workflow
        def ending = [:]
        // Nextflow 26 sets the error's text anew after onComplete, and writes its report again.
        workflow.onError = { escapeForStatistics(metadata) }
        workflow.onComplete = {
            escapeForStatistics(metadata)
            ending.claim?.close()
            if (metadata.success && ending.summary) {
                log.info("\n${ending.summary}\n")
            }
        }

        requireSharedFolder(workflow.workDir)
        def code = storedCode()
        PLANNING(params, code)
        def planned = PLANNING.out.plan
        VALIDATION(planned, code)
        METRICS(planned, code, VALIDATION.out.accepted)
        CONSOLIDATION(planned, code, VALIDATION.out.verdicts, METRICS.out.scores, METRICS.out.analyses, VALIDATION.out.outcomes.mix(METRICS.out.outcomes))

        planned.subscribe { plan -> ending.claim = plan.claim }
        CONSOLIDATION.out.summary.subscribe { summary -> ending.summary = summary }
        PLANNING.out.versions.mix(VALIDATION.out.versions, METRICS.out.versions, CONSOLIDATION.out.versions)
            .map { path -> path.text }
            .unique()
            .collectFile(name: 'versions.yml', seed: "Nextflow: \"${workflow.nextflow.version}\"\n".toString(), sort: true, cache: false)
            .subscribe { path -> path.copyTo("${params.statsdir}/versions.yml") }
    }
}
