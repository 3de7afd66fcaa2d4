// Before OpenEBench's steps: check the launch, describe each task, and claim the outdir.

include { dockerImage ; stepImageFaults } from '../helpers/images'
include { launchRecord } from '../helpers/parameters'
include { claimOutdir ; earlierResults ; uploadsIn } from '../helpers/results'
include { isReadable ; pathOf ; readJson ; stageable } from '../helpers/staging'
include { PLAN } from '../modules/plan'

workflow PLANNING {
    take:
    given
    code

    main:
    def earlier = earlierResults('assess_dir', given.assess_dir)
    def rescored = earlierResults('rescore', given.rescore)
    def faults = stepImageFaults(given.image_registry) + earlier.faults + rescored.faults
    // Nextflow would keep only the last, and leave the others on the leaderboard.
    if (workflow.commandLine.count(' --withdraw') > 1) {
        faults.add('--withdraw is given twice. List several participants in a -params-file.')
    }
    if (faults) {
        error(refusalOf(faults))
    }
    def table = [given.participants].findAll { text -> text }.collect { text -> pathOf(text.toString()) }.findAll { path -> isReadable(path) && !path.isDirectory() }
    def uploads = uploadsIn(given.rescore ? given.uploads : null)
    PLAN([launchRecord(given, uploads), table.collect { path -> stageable(path) }, earlier.copy, rescored.copy, uploads.collect { path -> stageable(path) }], code)

    emit:
    plan = PLAN.out.plan.map { path -> readPlan(path, earlier.copy) }.map { made -> made.faults ? error(refusalOf(made.faults)) : made }
    versions = PLAN.out.versions
}

def readPlan(path, earlier) {
    def plan = readJson(path)
    plan.warnings.each { warning -> log.warn(warning) }
    def image = plan.image ? dockerImage(plan.image, '--predictor', 'Pull or build it first.') : [:]
    def faults = plan.faults ?: image.faults
    faults ? [faults: faults] : plan + claimOutdir(plan) + [image: image.id, earlier: plan.settings.assess_dir ? earlier : []]
}

// For error(), whose message Nextflow 24.10 loses if a function calls it within an operator.
def refusalOf(faults) {
    (['Error: the run did not start.'] + faults).join('\n  ')
}
