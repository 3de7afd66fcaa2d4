// Computes checksums of a challenge's current truth and mask, to compare with those of its earlier scores.
// It writes no read count to the work folder.
process FINGERPRINT {
    tag "${meta.challenge}"

    input:
    tuple val(meta), path('task.json'), path('challenge/*')
    path 'code'

    output:
    path 'fingerprint.json', optional: true, emit: fingerprint
    path 'outcome.json', emit: outcome
    path 'versions.yml', emit: versions

    script:
    """
    python3 code/bin/epic-bench step fingerprints.TakeFingerprint task.json
    """

    stub:
    """
    echo '{}' >outcome.json
    touch versions.yml fingerprint.json
    """
}

// Joins this run's scores to the earlier results, ranks them all, and writes the outdir and the report.
process CONSOLIDATE {
    input:
    path 'task.json'
    path 'verdicts.json'
    path 'scores/?.json'
    path 'analyses/?.json'
    path 'fingerprints/?.json'
    path 'outcomes/?.json'
    path 'assess_dir'
    path 'code'

    output:
    // Publishing a folder replaces everything at its destination, so most files are published one by one.
    path '{outdir/*.json,outdir/*/*.json,outdir/*/*.svg,outdir/*/*.png}', optional: true, emit: stored_results
    path '{outdir/participants/*,outdir/for_publication}', type: 'dir', optional: true, emit: folders
    path 'otherdir/**', optional: true, emit: report
    path 'data_model_export.json', optional: true, emit: export
    path 'summary.txt', optional: true, emit: summary
    path 'outcome.json', emit: outcome
    path 'versions.yml', emit: versions

    script:
    """
    python3 code/bin/epic-bench step consolidation.Consolidate task.json
    """

    stub:
    """
    echo '{}' >outcome.json
    echo 'This was a stub run, which scores nothing.' >summary.txt
    touch versions.yml
    """
}
