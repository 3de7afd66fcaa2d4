// The files of each challenge. They are staged one by one, since a link in a folder would dangle in a container.

include { stopFor } from './parameters'
include { stageable ; unsafeCharacterOf } from './staging'

def findChallenges(settings) {
    def available = settings.public_ref_dir.toFile().list().findAll { name -> settings.public_ref_dir.resolve("${name}/for_participants").exists() }.sort()
    def ids = settings.challenges_ids?.tokenize(' ,')?.unique()?.sort() ?: available
    if (!available) {
        stopFor(["--public_ref_dir holds no challenge: no folder in ${settings.public_ref_dir} has for_participants/. Give the folder above the challenges."])
    }
    stopFor((ids - available).collect { id -> "--challenges_ids: ${id} is not in --public_ref_dir, which has ${available.join(', ')}." })
    def reserved = ['overall', 'participants', 'replicates', 'report', 'stats']
    stopFor(
        ids.findAll { id -> id.toLowerCase() in reserved || !id.matches('[A-Za-z0-9][A-Za-z0-9_.-]*') }.collect { id ->
            "--challenges_ids: rename the folder '${id}'. An id has letters, digits and _-. and is none of ${reserved.join(', ')}."
        }
    )
    def needsGenome = settings.baselines || settings.predictor || settings.input?.name?.toLowerCase()?.endsWith('.sif')
    def needed = ['template', 'truth'] + (settings.phase == 'whole' ? [] : ['mask']) + (needsGenome ? ['genome'] : []) + (settings.baselines ? ['trainTemplate', 'trainCounts'] : [])
    def wanted = needed + ['description'] + (settings.participants ? ['genome'] : [])
    stopFor(ids.collectMany { id -> needed.findResults { role -> fileFault(settings, id, role) } })
    ids.collectEntries { id ->
        def files = layout().collectEntries { role, _place ->
            def path = locate(settings, id, role)
            [role, role in wanted && path.exists() ? [stageable(path)] : []]
        }
        [id, files]
    }
}

def layout() {
    [
        template: ['public_ref_dir', 'for_participants/template.test.bed.gz'],
        trainTemplate: ['public_ref_dir', 'for_participants/template.train.bed.gz'],
        trainCounts: ['public_ref_dir', 'for_participants/csRNA-train.txt.gz'],
        genome: ['public_ref_dir', 'genome/genome.fa.gz'],
        description: ['public_ref_dir', 'challenge.json'],
        truth: ['goldstandard_dir', 'ground_truth/csRNA-test.txt.gz'],
        mask: ['goldstandard_dir', 'scoring/mask1-test.txt.gz'],
    ]
}

def locate(settings, id, role) {
    settings[layout()[role].first()].resolve(id).resolve(layout()[role].last())
}

def fileFault(settings, id, role) {
    def path = locate(settings, id, role)
    if (!java.nio.file.Files.isReadable(path)) {
        return "--${layout()[role].first()} lacks ${path}, or it cannot be read.${role == 'mask' ? ' Without a mask, use --phase whole.' : ''}"
    }
    // Any other file is copied to the work folder then, but the truth must not be.
    def character = role == 'truth' ? unsafeCharacterOf(path) : null
    character ? "--goldstandard_dir: Nextflow cannot stage ${path.toRealPath()}, as it has '${character}'. Rename that folder." : null
}
