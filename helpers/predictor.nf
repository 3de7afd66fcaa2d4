// The directives of a task that talks to a Predictor. predictor.sh does the work.

def quoted(text) {
    "'" + text.toString().replace("'", "'\\''") + "'"
}

def startPredictor(predictor, code, task) {
    def words = [workflow.stubRun ? 'onnx' : predictor.kind, predictor.source, predictor.network, predictor.gpu, task.container ?: '', task.ext.startup_seconds, task.memory.toMega(), task.cpus] + predictor.arguments.tokenize(' ')
    "source ${quoted(code.toRealPath().resolve('helpers/predictor.sh'))}; start_predictor ${words.collect { word -> quoted(word) }.join(' ')}"
}

def joinPredictor() {
    workflow.containerEngine == 'docker' ? '--network "$predictor_network"' : ''
}
