// What lies at a path on this machine. A task sees only what is staged for it, so it has to be told.
// Nothing is judged here: the tasks read these maps as the class HostPath of tasks/host.py.

include { filesIn ; isReadable ; unsafeCharacterOf } from './staging'

// The facts about a path, and about the files in it down to `depth` levels.
def describe(path, depth) {
    def more = [is_writable: canCreate(path.isDirectory() ? path : path.parent)]
    if (path.isDirectory()) {
        more.files = filesIn(path, depth).collect { inner -> factsOf(inner) }
    }
    else if (path.exists()) {
        // An ONNX model's weights lie beside the network itself, and not beside a link to it.
        def real = path.toRealPath()
        def data_file = real.resolveSibling("${real.name}.data")
        more.data_file = data_file.exists() ? factsOf(data_file) : null
    }
    return factsOf(path) + more
}

// The facts about the path itself. All but `is_link` are those of what its links lead to.
def factsOf(path) {
    def facts = [
        path: path.toString(),
        real: path.toFile().canonicalPath,
        kind: null,
        is_readable: isReadable(path),
        is_link: java.nio.file.Files.isSymbolicLink(path),
    ]
    if (path.exists()) {
        facts.kind = path.isDirectory() ? 'folder' : 'file'
        facts.size = path.size()
        facts.modified_ms = java.nio.file.Files.getLastModifiedTime(path).toMillis()
        facts.unsafe = unsafeCharacterOf(path)
    }
    return facts
}

// Whether files can be written in the folder, once it and any missing folders above it are made.
def canCreate(folder) {
    if (!folder.exists()) {
        return canCreate(folder.parent)
    }
    return folder.isDirectory() && java.nio.file.Files.isWritable(folder)
}
