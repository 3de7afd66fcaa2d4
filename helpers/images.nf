// Checks that a run's container images exist. A *fault* is a message that stops the run.
// A run builds no image, and pulls one only if --image_registry is given.

// Looks up a local Docker image, and returns its `id` and no `faults`. If Docker has no such image, `id` is null
// and `faults` name the `parameter` and the `remedy`.
def dockerImage(name, parameter, remedy) {
    // Through env, so that a missing docker command gives an exit status instead of an exception.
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

// Returns the faults of the image that the tasks run in: a missing .sif, an invalid name in a registry, or a missing
// local Docker image. Returns [] if there are none, if no container engine is on, or if a site set its own image.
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
