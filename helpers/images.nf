// Whether the images of a run are there. Nothing is built or pulled for it, unless image_registry says where from.

// Asks Docker for an image. Returns its `id`, and `faults` that name the parameter and the remedy if it is missing.
def dockerImage(name, parameter, remedy) {
    // Through env, so that a missing Docker is an exit status too.
    def docker = ['env', 'docker', 'image', 'inspect', '--format', '{{.Id}}', name].execute()
    if (docker.waitFor() == 0) {
        return [id: docker.inputStream.text.trim(), faults: []]
    }
    def faults = [
        "${parameter}: Docker has no image ${name}. ${remedy}",
        "Docker says: ${docker.errorStream.text.trim()}",
    ]
    return [id: null, faults: faults]
}

// What is wrong with the image that the tasks run in, as a list that is empty if nothing is.
def stepImageFaults(registry) {
    if (!workflow.containerEngine) {
        return []
    }
    def image = workflow.container.toString()
    if (image.endsWith('.sif')) {
        def is_there = workflow.launchDir.resolve(image).exists()
        return is_there ? [] : ["The image ${image} is missing. Build it with `make images`, or give --image_dir."]
    }
    if (image && registry) {
        def is_name = image.matches('[A-Za-z0-9][A-Za-z0-9_.:/@-]*')
        return is_name ? [] : ["--image_registry and --image_digest give ${image}, which is no name of an image."]
    }
    if (image.startsWith('epic-bench:')) {
        return dockerImage(image, '-profile docker', 'Build it with `make images`, or give --image_registry.').faults
    }
    return []
}
