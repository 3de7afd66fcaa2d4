// The inputs of tasks, and the files that the workflow itself puts in the work folder for them.

// The classic parser's maps can be shared between threads.
def readJson(path) {
    new groovy.json.JsonSlurperClassic().parseText(path.getText('UTF-8'))
}

def jsonOf(document) {
    groovy.json.JsonOutput.toJson(document)
}

def pathOf(text) {
    workflow.launchDir.resolve(text)
}

def isReadable(path) {
    java.nio.file.Files.isReadable(path)
}

// Tasks are given links, and Predictors are started in their folders, so the work folder cannot be a bucket.
def requireSharedFolder(folder) {
    if (folder.fileSystem != java.nio.file.FileSystems.getDefault()) {
        error("The work folder ${folder.toUriString()} is in object storage, but EPIC Bench needs a file system that all tasks share. Give -work-dir a local or network folder.")
    }
}

// What each task starts with: its record, its document, and the files of its challenge that it may read.
// Those are staged one by one, since a link in a folder would dangle in a container.
def inputsOf(plan, task, meta, fields = [:]) {
    def files = meta.challenge_id ? [plan.challenges[meta.challenge_id][task].collect { text -> stageable(pathOf(text)) }] : []
    [meta, storedText(jsonOf(plan.tasks[task] + meta + fields))] + files
}

// A folder that `fill` writes once for each `identity`, so that -resume sees exactly the changes to that.
def storedFolder(identity, fill) {
    def folder = workflow.workDir.resolve("stored/${identity.toString().sha256().take(32)}")
    if (!folder.exists()) {
        def draft = java.nio.file.Files.createDirectories(folder.resolveSibling(UUID.randomUUID().toString()))
        fill.call(draft)
        // Another run may have been quicker.
        draft.toFile().renameTo(folder.toFile()) || draft.deleteDir()
    }
    folder
}

// Takes each file's bytes by its name.
def storedFiles(contents) {
    storedFolder(contents.sort().collect { name, bytes -> [name, bytes.sha256()] }) { folder ->
        contents.each { name, bytes ->
            folder.resolve(name).parent.mkdirs()
            folder.resolve(name).setBytes(bytes)
        }
    }
}

def storedText(text) {
    storedFiles([text: text.getBytes('UTF-8')]).resolve('text')
}

def filesIn(folder, depth) {
    def visible = (folder.toFile().listFiles() ?: []).collect { child -> child.toPath() }.findAll { path -> !path.name.startsWith('.') }
    visible.collectMany { path -> path.isDirectory() ? (depth > 1 ? filesIn(path, depth - 1) : []) : [path] }.sort()
}

// Nextflow does not notice a change to a module that a script imports, so tasks get the code as an input.
def storedCode() {
    def root = workflow.projectDir
    def paths = ['bin', 'schemas'].collectMany { name -> filesIn(root.resolve(name), 9) }.findAll { path -> path.extension != 'pyc' }
    def scripts = filesIn(root.resolve('helpers'), 1).findAll { path -> path.extension == 'sh' }
    storedFiles((paths + scripts + [root.resolve('nextflow_schema.json')]).collectEntries { path -> [root.relativize(path).toString(), path.bytes] })
}

def versionOf(path) {
    "${path.toRealPath()} ${path.size()} ${path.lastModified()}".toString()
}

// Nextflow writes an input's path into shell commands and mounts, where these characters would not stay text.
def unsafeCharacters() {
    '[$`"\\\\{}\\[\\]*?:,;#\\p{Cntrl}]'
}

def unsafeCharacterOf(path) {
    (path.toRealPath().toString() + path.name).find(unsafeCharacters())
}

def stageable(path) {
    if (!unsafeCharacterOf(path)) {
        return path
    }
    def name = path.name.replaceAll(unsafeCharacters(), '_')
    storedFolder([versionOf(path), name]) { folder -> java.nio.file.Files.copy(path, folder.resolve(name)) }.resolve(name)
}
