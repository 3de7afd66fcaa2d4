#!/usr/bin/env nextflow

// EPIC Bench: scores models of transcription initiation, in OpenEBench's three steps.

include { checkStepImage } from './helpers/images'
include { launchRecord ; readPlan ; usage } from './helpers/parameters'
include { storedCode } from './helpers/staging'
include { PLAN } from './modules/plan'
include { CONSOLIDATION } from './subworkflows/consolidation'
include { METRICS } from './subworkflows/metrics'
include { VALIDATION } from './subworkflows/validation'

workflow {
    if (params.help.toString().equalsIgnoreCase('true')) {
        log.info(usage())
    }
    else {
        checkStepImage(params.image_registry)
        def code = storedCode()
        def plan = PLAN(launchRecord(params), code).plan.map { path -> readPlan(path) }

        def verdicts = VALIDATION(plan, code)
        def scores = METRICS(plan, code, verdicts)
        CONSOLIDATION(plan, code, verdicts, scores).view()
    }
}
