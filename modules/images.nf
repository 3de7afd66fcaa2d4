// Whether the images of a run are there. Nothing is built or pulled for it, unless image_registry says where from.

include { stopFor } from './parameters'

def dockerImageId(name, parameter, remedy) {
    def docker = ['env', 'docker', 'image', 'inspect', '--format', '{{.Id}}', name].execute()
    if (docker.waitFor() != 0) {
        stopFor(["${parameter}: Docker has no image ${name}. ${remedy}", "Docker says: ${docker.errorStream.text.trim()}"])
    }
    docker.inputStream.text.trim()
}

def checkStepImage(settings) {
    def image = workflow.container.toString()
    if (workflow.containerEngine == 'docker' && !settings.image_registry && image.startsWith('epic-bench:')) {
        dockerImageId(image, '-profile docker', 'Build it with `make images`, or give --image_registry.')
    }
    if (workflow.containerEngine && image.endsWith('.sif') && !workflow.launchDir.resolve(image).exists()) {
        stopFor(["The image ${image} is missing. Build it with `make images`, or give --image_dir."])
    }
}
