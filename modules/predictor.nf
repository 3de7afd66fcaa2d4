// The directives of a task that talks to a Predictor. predictor.sh does the work.

include { optionsOf ; quoted } from './staging'

def askingAs(predictor, settings) {
    predictor + [
        options: optionsOf(settings, ['task_type', 'cell_type']),
        arguments: settings.predictor_args ?: '',
        network: settings.predictor_network,
        gpu: settings.predictor_gpu,
    ]
}

def startPredictor(predictor, code, stepImage) {
    def words = [predictor.kind, predictor.source, predictor.network, predictor.gpu, stepImage ?: ''] + predictor.arguments.tokenize(' ')
    "source ${quoted(code.toRealPath().resolve('modules/predictor.sh'))}; start_predictor ${words.collect { word -> quoted(word) }.join(' ')}"
}

def joinPredictor() {
    workflow.containerEngine == 'docker' ? '--network "$predictor_network"' : ''
}
