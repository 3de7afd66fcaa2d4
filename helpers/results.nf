// Earlier results: those in assess_dir, which the run carries on, and those in outdir, which it replaces.

include { filesIn ; isReadable ; pathOf ; storedCopy } from './staging'

// A copy of the files that consolidation reads, so that -resume sees a change in any, and none can be written to.
def earlierResults(parameter, folder) {
    def paths = folder ? filesIn(pathOf(folder), 2).findAll { path -> path.name.toLowerCase().endsWith('.json') } : []
    def faults = paths.findAll { path -> !isReadable(path) }.collect { path -> "--${parameter}: ${path} cannot be read." }
    [copy: faults || !folder ? [] : [storedCopy(pathOf(folder), paths)], faults: faults]
}

def challengesIn(outdir) {
    (outdir.toFile().list() ?: []).findAll { name -> outdir.resolve(name).resolve("${name}.json").exists() }.sort()
}

def warnOfReplacing(outdir) {
    if (challengesIn(outdir) && !workflow.resume) {
        log.warn("${outdir} already holds results, which this run will replace. To keep their participants, stop it, and give that folder as --assess_dir with a new --outdir.")
    }
}

def staleNote(outdir) {
    challengesIn(outdir) ? "\nThe scores, report and submissions in ${outdir} are from an earlier run." : ''
}

def leftoverNote(outdir, written) {
    def left = challengesIn(outdir) - challengesIn(written)
    left ? "\nWarning: ${outdir} still holds an earlier run's ${left.join(', ')}. Remove that before you use the folder as --assess_dir." : ''
}
