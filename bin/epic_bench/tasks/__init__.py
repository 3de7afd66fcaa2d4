"""Each workflow task as one typed document. It runs in a folder where Nextflow has staged its inputs."""
