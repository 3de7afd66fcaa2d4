// The directives of a task that talks to a Predictor. predictor.sh does the work.

def quoted(text) {
    "'" + text.toString().replace("'", "'\\''") + "'"
}

// A process's own directive replaces the one that a site's config gives to all, so each of these begins with that.
def siteSetting(name, task) {
    def value = nextflow.Global.session.config.process[name]
    (value instanceof Closure ? [task: task, params: params, workflow: workflow].with(value) : value) ?: ''
}

def words(setting) {
    [setting].flatten().join(' ')
}

def startPredictor(predictor, code, task) {
    def given = [workflow.stubRun ? 'onnx' : predictor.kind, predictor.source, predictor.network, predictor.gpu, task.container ?: '', task.ext.startup_seconds, task.memory.toMega(), task.cpus] + predictor.arguments.tokenize(' ')
    "${siteSetting('beforeScript', task)}\nsource ${quoted(code.toRealPath().resolve('helpers/predictor.sh'))}; start_predictor ${given.collect { word -> quoted(word) }.join(' ')}"
}

def stopPredictor(task) {
    "stop_predictor\n${siteSetting('afterScript', task)}"
}

// These are for the task's container. The Predictor's own gets none, since a mount could hold the truth.
def joinPredictor(task) {
    def options = words(siteSetting('containerOptions', task))
    workflow.containerEngine == 'docker' ? options.replaceAll(/--net(work)?[= ]\S+/, '') + ' --network "$predictor_network"' : options
}

def askForGpu(predictor, task) {
    def options = siteSetting('clusterOptions', task)
    task.executor == 'slurm' && predictor.gpu && !words(options).find(/--g(res|pus)/) ? "${words(options)} --gres=gpu:1" : options ?: null
}
