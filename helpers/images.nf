// Whether the images of a run are there. Nothing is built or pulled for it, unless image_registry says where from.

def dockerImage(name, parameter, remedy) {
    def docker = ['env', 'docker', 'image', 'inspect', '--format', '{{.Id}}', name].execute()
    def faults = docker.waitFor() == 0 ? [] : ["${parameter}: Docker has no image ${name}. ${remedy}", "Docker says: ${docker.errorStream.text.trim()}"]
    [id: docker.inputStream.text.trim(), faults: faults]
}

def stepImageFaults(registry) {
    def image = workflow.containerEngine ? workflow.container.toString() : ''
    if (image.endsWith('.sif')) {
        return workflow.launchDir.resolve(image).exists() ? [] : ["The image ${image} is missing. Build it with `make images`, or give --image_dir."]
    }
    if (image && registry) {
        return image.matches('[A-Za-z0-9][A-Za-z0-9_.:/@-]*') ? [] : ["--image_registry and --image_digest give ${image}, which is no name of an image."]
    }
    image.startsWith('epic-bench:') ? dockerImage(image, '-profile docker', 'Build it with `make images`, or give --image_registry.').faults : []
}
