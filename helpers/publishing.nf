// Copies of the results, since OpenEBench deletes the work folder. publishDir could leave a file cut short.

include { pathOf } from './staging'

// Takes a channel of tasks' files. It passes on a task's files once all of them are in place.
def published(outputs, planned) {
    outputs.map { files -> [files: files instanceof List ? files : [files]] }.combine(planned).map { made, plan ->
        def fault = copyWhole(made.files.collectEntries { path -> [path, placeOf(path, plan.places)] }.findAll { _path, place -> place })
        fault ? error("The results could not be written: ${fault}") : made.files
    }
}

def placeOf(path, places) {
    def names = workflow.workDir.relativize(path).toString().tokenize('/').drop(2)
    places[names.first()] ? pathOf(([places[names.first()]] + names.drop(1)).join('/')) : null
}

// No earlier file is replaced until every new one is written.
def copyWhole(places) {
    def drafts = places.collectEntries { path, place -> [path, place.resolveSibling(".part${workflow.sessionId}.${place.name}")] }
    try {
        drafts.each { path, draft ->
            java.nio.file.Files.createDirectories(draft.parent)
            draft.toFile().deleteOnExit()
            draft.deleteDir()
            path.copyTo(draft)
        }
        drafts.each { path, draft ->
            if (path.isDirectory()) {
                places[path].deleteDir()
            }
            java.nio.file.Files.move(draft, places[path], java.nio.file.StandardCopyOption.ATOMIC_MOVE)
        }
        return null
    }
    catch (IOException fault) {
        drafts.each { _path, draft -> draft.toFile().delete() || draft.deleteDir() }
        return fault.message
    }
}

// The system lifts the lock when this run ends, however that happens. nextflow.config knows the file too.
def lockFaults(outdir) {
    def path = java.nio.file.Files.createDirectories(outdir).resolve('.epic-bench.lock').toFile()
    def held = new RandomAccessFile(path, 'rw')
    try {
        if (!held.getChannel().tryLock()) {
            return ["Another run is at work in --outdir ${outdir}. Wait for it to end, or choose another."]
        }
    }
    catch (IOException _fault) {
        log.warn("${outdir} is on a file system without locks. Start no other run into it.")
    }
    Runtime.runtime.addShutdownHook(new Thread({ path.delete() ; held.close() } as Runnable))
    []
}

// Nextflow's own report takes these as HTML, and they may hold a participant's text.
def escapeForStatistics(metadata) {
    ['commandLine', 'errorReport'].each { name -> metadata[name] = metadata[name]?.replace('<', '&lt;') }
}
