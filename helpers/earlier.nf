// The earlier results that a run carries on, from --assess_dir or --rescore, as a folder that tasks can stage.

include { claimFileName ; unfinishedMarkName } from './outdir'
include { filesIn ; isReadable ; pathOf ; storedFiles } from './staging'

// Returns the `folder` to stage, which is [] if there is none, and the `faults` that stop the run.
// It is a copy of the files that tasks read, so that -resume sees a change in any, and none can be written to.
def earlierResults(given) {
    def parameter = given.assess_dir ? 'assess_dir' : 'rescore'
    def original = given[parameter] ? pathOf(given[parameter].toString()) : null
    if (!original?.isDirectory()) {
        return [folder: [], faults: []]
    }
    // OpenEBench, which alone gives results_dir, hands a failed run's work folder to the sender. A copy there
    // would show what is private of the other teams.
    if (given.containsKey('results_dir') && given.results_dir) {
        return [folder: original, faults: []]
    }

    def files = filesIn(original, 4)
    def documents = files.findAll { path -> isStoredDocument(original.relativize(path)) }
    def unreadable = documents.findAll { path -> !isReadable(path) }
    if (unreadable) {
        return [folder: [], faults: unreadable.collect { path -> "--${parameter}: ${path} cannot be read." }]
    }

    // Of these, the names are enough. With no JSON, those of a few other files show that this is the wrong folder.
    def marks = [claimFileName(), unfinishedMarkName()].collect { name -> original.resolve(name) }
    def named_only = marks.findAll { path -> path.exists() } + (documents ? [] : files.take(20))

    def contents = [:]
    documents.each { path -> contents[original.relativize(path).toString()] = path.bytes }
    named_only.each { path -> contents[original.relativize(path).toString()] = ''.bytes }
    return [folder: storedFiles(contents), faults: []]
}

// Results are the JSON files in the folder and its subfolders. A deeper manifest shows that they lie further down.
def isStoredDocument(relative_path) {
    if (relative_path.nameCount > 2) {
        return relative_path.name == 'Manifest.json'
    }
    return relative_path.name.toLowerCase().endsWith('.json')
}
