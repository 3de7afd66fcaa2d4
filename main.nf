#!/usr/bin/env nextflow

// EPIC Bench: scores models of transcription initiation, in OpenEBench's three steps.

include { stepImageFaults } from './helpers/images'
include { launchRecord ; readPlan ; usage } from './helpers/parameters'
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
        def faults = stepImageFaults(params.image_registry)
        if (faults) {
            error(refusalOf(faults))
        }
        def code = storedCode()
        def plan = PLAN(launchRecord(params), code).plan.map { path -> readPlan(path) }.map { made -> made.faults ? error(refusalOf(made.faults)) : made }

        def verdicts = VALIDATION(plan, code)
        def scores = METRICS(plan, code, verdicts)
        CONSOLIDATION(plan, code, verdicts, scores).view()
    }
}
