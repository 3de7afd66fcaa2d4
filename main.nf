#!/usr/bin/env nextflow

// EPIC Bench: scores models of transcription initiation, in OpenEBench's three steps.

include { hideIgnoredErrors } from './helpers/console'
include { stepImageFaults } from './helpers/images'
include { launchRecord ; readPlan ; usage } from './helpers/parameters'
include { escapeForStatistics } from './helpers/publishing'
include { refusalOf ; storedCode } from './helpers/staging'
include { PLAN } from './modules/plan'
include { CONSOLIDATION } from './subworkflows/consolidation'
include { METRICS } from './subworkflows/metrics'
include { VALIDATION } from './subworkflows/validation'

workflow {
    if (params.help.toString().equalsIgnoreCase('true')) {
        log.info(usage())
    }
    else {
        def metadata = workflow
        workflow.onComplete = { escapeForStatistics(metadata) }
        hideIgnoredErrors()
        def faults = stepImageFaults(params.image_registry)
        if (faults) {
            error(refusalOf(faults))
        }
        def code = storedCode()
        PLAN(launchRecord(params), code)
        def plan = PLAN.out.plan.map { path -> readPlan(path) }.map { made -> made.faults ? error(refusalOf(made.faults)) : made }

        VALIDATION(plan, code)
        METRICS(plan, code, VALIDATION.out.outcome)
        CONSOLIDATION(plan, code, VALIDATION.out.outcome, METRICS.out.scores, PLAN.out.warnings.mix(VALIDATION.out.warnings, METRICS.out.warnings))
    }
}
