// Before OpenEBench's steps: check the launch, list the entries and challenges, and lock the outdir.
// A *fault* is a message that keeps the run from starting.

include { earlierResults } from '../helpers/earlier'
include { describePathParameters } from '../helpers/host'
include { dockerImage ; stepImageFaults } from '../helpers/images'
include { launchRecord ; participantsTable ; uploadsToSearch } from '../helpers/launch'
include { claimFileName ; claimOutdir ; unfinishedMarkName ; uploadsOf } from '../helpers/outdir'
include { readJson ; requireSharedFolder ; stageable ; storedCode } from '../helpers/staging'
include { PLAN } from '../modules/plan'

workflow PLANNING {
    take:
    given // the parameters, as Nextflow read them

    main:
    // These faults would keep even PLAN from running. PLAN finds all others.
    requireSharedFolder(workflow.workDir)
    def earlier = earlierResults(given, [claimFileName(), unfinishedMarkName()])
    def faults = stepImageFaults(given.image_registry) + earlier.faults
    if (faults) {
        error(refusalMessage(faults))
    }

    ch_code = channel.value(storedCode())
    def uploads = uploadsToSearch(given)
    PLAN(
        launchRecord(given, describePathParameters(given), uploads),
        participantsTable(given).collect { table -> stageable(table) },
        earlier.folder,
        uploads.collect { upload -> stageable(upload) },
        ch_code,
    )

    ch_launch = PLAN.out.report
        .map { report -> completeLaunch(readJson(report)) }
        .branch { launch ->
            refused: launch.faults
            started: true
        }

    ch_launch.refused.subscribe { launch -> error(refusalMessage(launch.faults)) }

    ch_plan = ch_launch.started.map { launch -> launch.plan }
    ch_claim = ch_launch.started.map { launch -> launch.claim }

    // A refused run emits no versions, so that it does not replace the versions.yml of the run that owns the outdir.
    ch_versions = ch_launch.started
        .combine(PLAN.out.versions)
        .map { _launch, versions -> versions }

    emit:
    plan = ch_plan                                  // the class Plan of tasks/plan.py, as a map
    claim = ch_claim                                // this run's lock on the outdir
    earlier_results = channel.value(earlier.folder) // the folder to stage as assess_dir, or []
    code = ch_code                                  // the folder with the Python package, which every task runs
    versions = ch_versions
}

// Takes PLAN's report and does what no task can: looks up any Docker image in --predictor, and locks the outdir.
// Returns a map with `faults`. If those are empty, the map also has the `plan` and the `claim` on the outdir.
def completeLaunch(report) {
    report.warnings.each { warning -> log.warn(warning) }
    if (report.faults) {
        return [faults: report.faults]
    }
    def plan = report.plan
    if (plan.docker_image) {
        def image = dockerImage(plan.docker_image, '--predictor', 'Pull or build it first.')
        if (image.faults) {
            return [faults: image.faults]
        }
        // Tasks use the image's id, since a tag can move to another image during the run.
        plan.docker_image = image.id
    }
    def claim = claimOutdir(plan.parameters.outdir, plan.run_digest, plan.result_paths, uploadsOf(plan))
    return [faults: claim.faults, plan: plan, claim: claim]
}

// Returns the faults as one message. The caller passes it to error(), since Nextflow 24.10 loses the message if a
// function that is called within an operator calls error() itself.
def refusalMessage(faults) {
    return (['Error: the run did not start.'] + faults).join('\n  ')
}
