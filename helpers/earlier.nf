// The earlier results that a run carries on, from --assess_dir or --rescore, as a folder that tasks can stage.

include { filesIn ; isReadable ; pathOf ; storedFiles } from './staging'

// Returns the `folder` to stage, which is [] if there is none, and the `faults`, which are messages that stop the run.
// The folder is a copy of the results' JSON files, so that -resume sees a change in any of them and no task can alter
// the originals. Under OpenEBench it is the original folder. `marker_names` are the hidden files of an outdir.
def earlierResults(given, marker_names) {
    def parameter = given.assess_dir ? 'assess_dir' : 'rescore'
    def original = given[parameter] ? pathOf(given[parameter].toString()) : null
    if (!original?.isDirectory()) {
        return [folder: [], faults: []]
    }
    // Only OpenEBench gives results_dir. It hands a failed run's work folder to the participant, so a copy there
    // would show the other teams' private results.
    if (given.containsKey('results_dir') && given.results_dir) {
        return [folder: original, faults: []]
    }

    def files = filesIn(original, 4)
    def documents = files.findAll { path -> isStoredDocument(original.relativize(path)) }
    def unreadable = documents.findAll { path -> !isReadable(path) }
    if (unreadable) {
        return [folder: [], faults: unreadable.collect { path -> "--${parameter}: ${path} cannot be read." }]
    }

    // PLAN needs only the names of these files, so they are copied empty: the markers and, if the folder has no
    // results, up to 20 other files, by which PLAN tells a wrong folder from an empty one.
    def markers = marker_names.collect { name -> original.resolve(name) }
    def named_only = markers.findAll { path -> path.exists() } + (documents ? [] : files.take(20))

    def contents = [:]
    documents.each { path -> contents[original.relativize(path).toString()] = path.bytes }
    named_only.each { path -> contents[original.relativize(path).toString()] = ''.bytes }
    return [folder: storedFiles(contents), faults: []]
}

// Whether to copy this file: any JSON file in the folder or a direct subfolder, and any deeper Manifest.json.
// A deeper Manifest.json lets PLAN say that the results lie in a subfolder of the one that was given.
def isStoredDocument(relative_path) {
    if (relative_path.nameCount > 2) {
        return relative_path.name == 'Manifest.json'
    }
    return relative_path.name.toLowerCase().endsWith('.json')
}
