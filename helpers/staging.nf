// The inputs of tasks. The *stored* files are those that the workflow itself writes for tasks, in work/stored/.
//
// This is the only helper that other helpers include, and main.nf does not include it. Nextflow 24.10 compiles a
// file again for each chain of includes that spells its path differently, which slows every launch.

// Returns the task.json of a job. A job is a map from Python, with a task's settings and the paths to stage for it.
def taskFile(job) {
    return storedJson(job.task)
}

// Turns a list of path strings into a task's input files. A challenge's files are staged one by one like this,
// since a link in a staged folder would dangle in a container.
def stagedPaths(texts) {
    return texts.collect { text -> stageable(pathOf(text)) }
}

// Returns the path itself or, if it has one of unsafeCharacters(), a stored copy of the file under a safe name.
def stageable(path) {
    // A file that has gone since the run began is left for its task to report.
    if (!path.exists() || !unsafeCharacterOf(path)) {
        return path
    }
    def name = path.name.replaceAll(unsafeCharacters(), '_')
    def folder = storedFolder([path.toRealPath(), path.size(), path.lastModified(), name]) { draft ->
        // The copy keeps the modification time, by which the task tells whether the file has changed during the run.
        java.nio.file.Files.copy(path, draft.resolve(name), java.nio.file.StandardCopyOption.COPY_ATTRIBUTES)
    }
    return folder.resolve(name)
}

// A regular expression for the characters that are special in the shell commands and mount options into which
// Nextflow writes an input's path.
def unsafeCharacters() {
    return '[$`"\\\\{}\\[\\]*?:,;#\\p{Cntrl}]'
}

// The first of unsafeCharacters() in the file's real path or its name, or null if there is none.
def unsafeCharacterOf(path) {
    return (path.toRealPath().toString() + path.name).find(unsafeCharacters())
}

// Returns a stored folder with the Python package, the schemas and the shell helpers. -resume does not notice a
// change to a module that a script imports, so tasks get the code as an input.
// Python caches its bytecode in the subfolders, so that only the first task to import a module compiles it.
// -resume does not see that, since Nextflow hashes only a folder's own path, size and time.
def storedCode() {
    def root = workflow.projectDir
    def any_depth = Integer.MAX_VALUE
    def sources = filesIn(root.resolve('bin'), any_depth).findAll { path -> path.extension != 'pyc' }
    def schemas = filesIn(root.resolve('schemas'), any_depth) + [root.resolve('nextflow_schema.json')]
    def scripts = filesIn(root.resolve('helpers'), 1).findAll { path -> path.extension == 'sh' }
    def files = sources + schemas + scripts
    return storedFiles(files.collectEntries { path -> [root.relativize(path).toString(), path.bytes] })
}

// Returns a stored file with this document as JSON. Equal documents give the same file, so -resume keeps their tasks.
def storedJson(document) {
    return storedText(groovy.json.JsonOutput.toJson(document))
}

// Returns a stored file with this text. Equal texts give the same file.
def storedText(text) {
    return storedFiles([text: text.getBytes('UTF-8')]).resolve('text')
}

// Returns a stored folder with these files. `contents` maps each file's relative path to its bytes.
def storedFiles(contents) {
    def digests = contents.sort().collect { name, bytes -> [name, bytes.sha256()] }
    return storedFolder(digests) { draft ->
        contents.each { name, bytes ->
            draft.resolve(name).parent.mkdirs()
            draft.resolve(name).setBytes(bytes)
        }
    }
}

// Returns the stored folder that is named after the hash of `identity`. If it does not exist yet, the closure `fill`
// writes its files into a draft, which is then renamed. So -resume sees a new input exactly when `identity` changes.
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

// Returns the files in the folder down to `depth` levels, sorted, without hidden ones. Depth 1 enters no subfolder.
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

// Stops the run if the work folder is in object storage, such as S3. Tasks get their inputs as symbolic links, and
// a model's container is controlled through files in its task's folder.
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

// Resolves a path string against the launch folder. Unlike file(), it never reads the string as a glob or a URL.
def pathOf(text) {
    return workflow.launchDir.resolve(text)
}

def isReadable(path) {
    return java.nio.file.Files.isReadable(path)
}
