"""The workflow's tasks. Each is a class whose fields are read from `task.json`.

A task runs in a folder where Nextflow has staged its inputs.
"""
