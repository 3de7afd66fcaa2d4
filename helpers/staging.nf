// The inputs of tasks, and the files that the workflow itself puts in the work folder for them.

// A job's settings, as the file that its task reads.
def taskFile(job) {
    return storedJson(job.task)
}

// The files at these paths, ready to be a task's input. A challenge's files are staged one by one like this,
// since a link in a staged folder would dangle in a container.
def stagedPaths(texts) {
    return texts.collect { text -> stageable(pathOf(text)) }
}

// The file itself or, if Nextflow cannot link to its path, a copy in the work folder under a safe name.
def stageable(path) {
    // A file that has gone since the run began is left for its task to report.
    if (!path.exists() || !unsafeCharacterOf(path)) {
        return path
    }
    def name = path.name.replaceAll(unsafeCharacters(), '_')
    def folder = storedFolder([path.toRealPath(), path.size(), path.lastModified(), name]) { draft ->
        // With its time, by which the task tells whether the file has changed since the run began.
        java.nio.file.Files.copy(path, draft.resolve(name), java.nio.file.StandardCopyOption.COPY_ATTRIBUTES)
    }
    return folder.resolve(name)
}

// Nextflow writes an input's path into shell commands and mounts, where these characters would not stay text.
def unsafeCharacters() {
    return '[$`"\\\\{}\\[\\]*?:,;#\\p{Cntrl}]'
}

// The first such character in the file's real path or its name, or null.
def unsafeCharacterOf(path) {
    return (path.toRealPath().toString() + path.name).find(unsafeCharacters())
}

// A copy of the Python package, the schemas and the shell helpers. Nextflow does not notice a change to a module
// that a script imports, so tasks get the code as an input.
def storedCode() {
    def root = workflow.projectDir
    def any_depth = Integer.MAX_VALUE
    def sources = filesIn(root.resolve('bin'), any_depth).findAll { path -> path.extension != 'pyc' }
    def schemas = filesIn(root.resolve('schemas'), any_depth) + [root.resolve('nextflow_schema.json')]
    def scripts = filesIn(root.resolve('helpers'), 1).findAll { path -> path.extension == 'sh' }
    def files = sources + schemas + scripts
    return storedFiles(files.collectEntries { path -> [root.relativize(path).toString(), path.bytes] })
}

// A file in the work folder with this document. Equal documents give the same file, so -resume keeps their tasks.
def storedJson(document) {
    return storedText(groovy.json.JsonOutput.toJson(document))
}

// A file in the work folder with this text. Equal texts give the same file.
def storedText(text) {
    return storedFiles([text: text.getBytes('UTF-8')]).resolve('text')
}

// A folder in the work folder with these files. `contents` has each one's bytes by its relative path.
def storedFiles(contents) {
    def digests = contents.sort().collect { name, bytes -> [name, bytes.sha256()] }
    return storedFolder(digests) { draft ->
        contents.each { name, bytes ->
            draft.resolve(name).parent.mkdirs()
            draft.resolve(name).setBytes(bytes)
        }
    }
}

// A folder that `fill` writes once for each `identity`, so that -resume sees exactly the changes to that.
def storedFolder(identity, fill) {
    def folder = workflow.workDir.resolve("stored/${identity.toString().sha256().take(32)}")
    if (!folder.exists()) {
        def draft = java.nio.file.Files.createDirectories(folder.resolveSibling(UUID.randomUUID().toString()))
        fill.call(draft)
        def is_first = draft.toFile().renameTo(folder.toFile())
        if (!is_first) {
            // Another thread or run was quicker.
            draft.deleteDir()
        }
    }
    return folder
}

// The visible files in the folder, down to `depth` levels, sorted. With a depth of 1, only its own.
def filesIn(folder, depth) {
    if (depth < 1) {
        return []
    }
    def children = folder.toFile().listFiles() ?: []
    return children
        .collect { child -> child.toPath() }
        .findAll { path -> !path.name.startsWith('.') }
        .collectMany { path -> path.isDirectory() ? filesIn(path, depth - 1) : [path] }
        .sort()
}

// Tasks are given links, and Predictors are started in their folders, so the work folder cannot be a bucket.
def requireSharedFolder(folder) {
    if (folder.fileSystem != java.nio.file.FileSystems.getDefault()) {
        def sentences = [
            "The work folder ${folder.toUriString()} is in object storage,",
            'but EPIC Bench needs a file system that all tasks share.',
            'Give -work-dir a local or network folder.',
        ]
        error(sentences.join(' '))
    }
}

// The JSON file as maps and lists. The classic parser's maps can be shared between threads.
def readJson(path) {
    return new groovy.json.JsonSlurperClassic().parseText(path.getText('UTF-8'))
}

// The path that a user's text means. Unlike file(), it takes no character for a pattern or a URL.
def pathOf(text) {
    return workflow.launchDir.resolve(text)
}

def isReadable(path) {
    return java.nio.file.Files.isReadable(path)
}
