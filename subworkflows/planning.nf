// Before OpenEBench's steps: check the launch, list the entries and challenges, and claim the outdir.

include { earlierResults } from '../helpers/earlier'
include { dockerImage ; stepImageFaults } from '../helpers/images'
include { launchRecord ; participantsTable ; uploadsToSearch } from '../helpers/launch'
include { claimOutdir } from '../helpers/outdir'
include { readJson ; stageable } from '../helpers/staging'
include { PLAN } from '../modules/plan'

workflow PLANNING {
    take:
    given // the parameters, as Nextflow read them
    code  // the folder with the Python package, which every task runs

    main:
    // What would keep even the first task from running.
    def earlier = earlierResults(given)
    def faults = stepImageFaults(given.image_registry) + earlier.faults
    // Nextflow would keep only the last, and leave the others on the leaderboard.
    if (workflow.commandLine.count(' --withdraw') > 1) {
        faults.add('--withdraw is given twice. List several participants in a -params-file.')
    }
    if (faults) {
        error(refusalOf(faults))
    }

    def uploads = uploadsToSearch(given)
    PLAN(
        launchRecord(given, uploads),
        participantsTable(given).collect { table -> stageable(table) },
        earlier.folder,
        uploads.collect { upload -> stageable(upload) },
        code,
    )

    ch_launch = PLAN.out.report
        .map { report -> launchAfter(readJson(report)) }
        .branch { launch ->
            refused: launch.faults
            started: true
        }

    ch_launch.refused.subscribe { launch -> error(refusalOf(launch.faults)) }

    // A run that is refused must not replace the versions of the one whose results are there.
    ch_versions = ch_launch.started
        .combine(PLAN.out.versions)
        .map { _launch, versions -> versions }

    emit:
    plan = ch_launch.started.map { launch -> launch.plan }   // the class Plan of tasks/plan.py, as a map
    claim = ch_launch.started.map { launch -> launch.claim } // this run's hold on the outdir
    earlier_results = channel.value(earlier.folder)          // the folder to stage as assess_dir, or []
    versions = ch_versions
}

// Does what no task can: looks for the Predictor's Docker image, and locks the outdir.
// Returns either the faults that stop the run, or the plan and the claim.
def launchAfter(report) {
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
        // By its id, since a tag can move to another image while the run is at work.
        plan.docker_image = image.id
    }
    def claim = claimOutdir(plan.parameters.outdir, plan.run_digest, plan.result_paths)
    return [faults: claim.faults, plan: plan, claim: claim]
}

// The text for error(). Nextflow 24.10 loses that if a function calls error() within an operator.
def refusalOf(faults) {
    return (['Error: the run did not start.'] + faults).join('\n  ')
}
