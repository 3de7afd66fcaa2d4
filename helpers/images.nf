// Whether the images of a run are there. Nothing is built or pulled for it, unless image_registry says where from.

include { stopFor } from './staging'

def dockerImageId(name, parameter, remedy) {
    def docker = ['env', 'docker', 'image', 'inspect', '--format', '{{.Id}}', name].execute()
    if (docker.waitFor() != 0) {
        stopFor(["${parameter}: Docker has no image ${name}. ${remedy}", "Docker says: ${docker.errorStream.text.trim()}"])
    }
    docker.inputStream.text.trim()
}

def checkStepImage(registry) {
    def image = workflow.container.toString()
    if (workflow.containerEngine && registry && !image.endsWith('.sif') && !image.matches('[A-Za-z0-9][A-Za-z0-9_.:/@-]*')) {
        stopFor(["--image_registry and --image_digest give ${image}, which is no name of an image."])
    }
    if (workflow.containerEngine == 'docker' && !registry && image.startsWith('epic-bench:')) {
        dockerImageId(image, '-profile docker', 'Build it with `make images`, or give --image_registry.')
    }
    if (workflow.containerEngine && image.endsWith('.sif') && !workflow.launchDir.resolve(image).exists()) {
        stopFor(["The image ${image} is missing. Build it with `make images`, or give --image_dir."])
    }
}
