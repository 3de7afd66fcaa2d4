"""Each workflow task as one function. It runs in a folder where Nextflow has staged its inputs by name."""
