// What lies at a path on this machine. A task sees only what is staged for it, so it has to be told.
// These functions only collect facts, as maps with the fields of the class HostPath in tasks/host.py.

include { filesIn ; isReadable ; pathOf ; readJson ; unsafeCharacterOf } from './staging'

// Returns describe() of each path parameter that has a value, by the parameter's name.
def describePathParameters(given) {
    def schema = readJson(workflow.projectDir.resolve('nextflow_schema.json'))
    def path_names = schema['$defs'].values().collectMany { group ->
        group['properties'].findAll { name, rule -> rule.format && given[name] }.keySet()
    }
    // The reference folders' files are listed, down to <challenge>/<folder>/<file>, for PLAN to choose from.
    def depths = [public_ref_dir: 3, goldstandard_dir: 3]
    return path_names.collectEntries { name -> [name, describe(pathOf(given[name].toString()), depths[name] ?: 0)] }
}

// Returns factsOf(path) with `is_writable`. A folder also gets the facts of its `files`, down to `depth` levels.
// A file also gets those of its `data_file`, which holds an ONNX model's weights, or null if it has none.
def describe(path, depth) {
    def details = [is_writable: canCreate(path.isDirectory() ? path : path.parent)]
    if (path.isDirectory()) {
        details.files = filesIn(path, depth).collect { inner -> factsOf(inner) }
    }
    else if (path.exists()) {
        // The weights lie beside the real ONNX file, and not beside a link to that file.
        def real = path.toRealPath()
        def data_file = real.resolveSibling("${real.name}.data")
        details.data_file = data_file.exists() ? factsOf(data_file) : null
    }
    return factsOf(path) + details
}

// Returns the facts about one path. All but `path` and `is_link` describe the target of any links.
// If nothing exists there, `kind` is null, and the size, the time and `unsafe` are left out.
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

// Whether files can be written in the folder. If the folder does not exist, its nearest existing ancestor decides.
def canCreate(folder) {
    if (!folder.exists()) {
        return canCreate(folder.parent)
    }
    return folder.isDirectory() && java.nio.file.Files.isWritable(folder)
}
