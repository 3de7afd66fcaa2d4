#!/usr/bin/env nextflow

// EPIC Bench: scores models of transcription initiation, in OpenEBench's three steps.

include { CONSOLIDATION } from './modules/consolidation'
include { findChallenges } from './modules/challenges'
include { earlierResults ; HISTORY ; warnOfReplacing } from './modules/history'
include { checkStepImage } from './modules/images'
include { METRICS } from './modules/metrics'
include { readParameters ; usage } from './modules/parameters'
include { storedCode } from './modules/staging'
include { VALIDATION } from './modules/validation'

workflow {
    if (params.help.toString().equalsIgnoreCase('true')) {
        log.info(usage())
    }
    else {
        def settings = readParameters(params)
        def challenges = findChallenges(settings)
        checkStepImage(settings)
        def earlier = earlierResults(settings.assess_dir)
        def code = storedCode()
        warnOfReplacing(settings)

        def verdicts = HISTORY(settings, earlier, code, VALIDATION(settings, challenges, code))
        def scores = METRICS(settings, challenges, code, verdicts)
        CONSOLIDATION(settings, earlier, code, verdicts, scores).view()
    }
}
