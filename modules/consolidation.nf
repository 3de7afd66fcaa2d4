// OpenEBench's third step: merge with the earlier results, rank, plot and export.

include { failuresOf ; retryOrFinish } from './failures'
include { leftoverNote ; staleNote } from './history'
include { recordedParameters } from './parameters'
include { jsonBytes ; optionsOf ; readJson ; storedFiles } from './staging'

workflow CONSOLIDATION {
    take:
    settings
    earlier
    code
    verdicts
    scores

    main:
    def outcome = verdicts.toSortedList { one, other -> one.entry.key <=> other.entry.key }
        .map { all -> [verdicts: all] }
        .combine(scores.toSortedList { one, other -> one.record <=> other.record }.map { all -> [scores: all] })
        .map { one, other -> one + other }
    def anyScored = { run ->
        run.verdicts.any { verdict -> verdict.accepted && verdict.accepted.size() == run.scores.count { score -> score.key == verdict.entry.key } }
    }

    CONSOLIDATE(
        outcome.filter(anyScored).map { run ->
            [run.verdicts*.record, run.scores*.record, run.verdicts.collectMany { verdict -> failuresOf(verdict.entry) }]
        },
        earlier,
        runRecord(settings),
        optionsOf(settings, ['community_id', 'event_label', 'phase']) + (settings.participants ? ' --entry-folders' : ''),
        code,
    )
    NOTHING_SCORED(
        outcome.filter { run -> run.verdicts && !anyScored.call(run) }.map { run ->
            def reasons = run.verdicts.collect { verdict -> refusal(verdict) }.join('\n') + staleNote(settings)
            settings.participants ? error(reasons) : log.error(reasons)
            reasons
        }
    )

    emit:
    CONSOLIDATE.out.summary.map { summary -> "\n${summary.getText('UTF-8')}${leftoverNote(settings, summary.resolveSibling('outdir'))}\nReport: ${settings.otherdir.resolve('report.html')}\n" }
}

def runRecord(settings) {
    def record = [
        nextflow: workflow.nextflow.version.toString(),
        engine: workflow.containerEngine ?: 'none',
        revision: workflow.commitId ?: 'local',
        parameters: recordedParameters(settings),
    ]
    storedFiles(['run.json': jsonBytes(record)]).resolve('run.json')
}

def refusal(verdict) {
    def reasons = verdict.reasons ?: failuresOf(verdict.entry).collect { note -> readJson(note).reason }.sort()
    (["${verdict.entry.name} was ${verdict.status == 'corrupted' ? 'refused' : 'not scored'}:"] + reasons).join('\n  ')
}

process CONSOLIDATE {
    errorStrategy { retryOrFinish(task) }

    input:
    tuple path('verdicts/?.json'), path('scores/?.json'), path('failures/?.json')
    path 'assess_dir'
    path 'run.json'
    val options
    path 'code'

    // Files one by one, since publishing a folder would replace all that the user has there.
    output:
    path 'summary.txt', emit: summary
    path 'data_model_export.json', emit: export
    path 'outdir/{*,*/*}.json', emit: aggregations
    path 'outdir/participants/*', type: 'dir', optional: true, emit: entries
    path 'otherdir/**', emit: report

    script:
    """
    python3 code/bin/epic-bench step consolidate ${options}
    """
}

// Fails the run through workflow.failOnIgnore, since error() would cut short the publishing of validation_result.
process NOTHING_SCORED {
    errorStrategy 'ignore'

    input:
    val reasons

    script:
    """
    exit 1
    """
}
