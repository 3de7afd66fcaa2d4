// The directives of a task that runs a model. predictor.sh starts and stops the Predictor's container.
//
// A process's own directive replaces the one that a site's config gives to all processes, so each of these
// includes the site's. `model` is the class ModelLaunch of tasks/sources.py, as a map.

// The task's beforeScript.
def startPredictor(model, code, task) {
    // Nothing is started for an ONNX file, and so nothing in a stub run.
    def kind = workflow.stubRun ? 'onnx' : model.kind
    def arguments = [
        kind,
        model.source,
        model.network,
        model.gpu,
        task.container ?: '',
        task.ext.startup_seconds,
        task.memory.toMega(),
        task.cpus,
    ]
    arguments.addAll(model.arguments.tokenize(' '))
    def lines = [
        siteSetting('beforeScript', task),
        "source ${shellQuoted(code.toRealPath().resolve('helpers/predictor.sh'))}",
        "start_predictor ${arguments.collect { argument -> shellQuoted(argument) }.join(' ')}",
    ]
    return lines.join('\n')
}

// The task's afterScript.
def stopPredictor(task) {
    return "stop_predictor\n${siteSetting('afterScript', task)}"
}

// The options of the task's container. The Predictor's own gets none of them, since a mount could hold the truth.
def joinPredictor(task) {
    def options = asOneLine(siteSetting('containerOptions', task))
    if (workflow.containerEngine != 'docker') {
        return options
    }
    def without_network = options.replaceAll(/--net(work)?[= ]\S+/, '')
    return without_network + ' --network "$predictor_network"'
}

// The task's clusterOptions: the site's, and on Slurm a GPU if the model is to have one.
// conf/tasks.config sets them from this, since a site's setting for a label would replace a directive.
def askForGpu(model, task) {
    def options = siteSettingByLabel('clusterOptions', task) ?: siteSetting('clusterOptions', task)
    if (task.executor == 'slurm' && model.gpu) {
        return withGpu(asOneLine(options))
    }
    return options ?: null
}

// These options of sbatch, changed to ask for one GPU unless they ask for some already.
def withGpu(options) {
    def gpu_option = /(^|\s)(--gpus\b|-G)/
    def gpu_resource = /--(gres|tres-per-task)[= ]+(\S*[,:\/'"])?gpu\b/
    if (options.find(gpu_option) || options.find(gpu_resource)) {
        return options
    }
    // Slurm heeds only the last --gres, so the GPU has to join the site's own list.
    def without_none = options.replaceAll(/--gres[= ]+['"]?none\b['"]?/, '')
    def list_start = /--gres[= ]+['"]?/
    if (without_none.find(list_start)) {
        return without_none.replaceAll(list_start, '$0gpu:1,')
    }
    return "${without_none} --gres=gpu:1".trim()
}

// What the site's config gives this directive for all processes, or ''.
def siteSetting(name, task) {
    return valueFor(nextflow.Global.session.config.process[name], task)
}

// What the site's config gives this directive for the labels of a model's task, or ''. The last block counts.
def siteSettingByLabel(name, task) {
    def blocks = nextflow.Global.session.config.process.findAll { selector, block ->
        selector.startsWith('withLabel:') && selectsModelTasks(selector.minus('withLabel:').trim()) && block[name]
    }
    return blocks ? valueFor(blocks.values().toList().last()[name], task) : ''
}

// Whether withLabel chooses PROBE and PREDICT by this pattern, which is a regular expression, or ! and one.
def selectsModelTasks(pattern) {
    if (pattern.startsWith('!')) {
        return !selectsModelTasks(pattern.substring(1).trim())
    }
    return ['entry', 'predictor'].any { label -> label.matches(pattern) }
}

// A setting's value for the task, or ''. A setting may be a closure that refers to task, params or workflow.
def valueFor(setting, task) {
    def value = setting instanceof Closure ? [task: task, params: params, workflow: workflow].with(setting) : setting
    return value ?: ''
}

// Options may be given as one text, or as a list.
def asOneLine(options) {
    return [options].flatten().join(' ')
}

def shellQuoted(text) {
    return "'" + text.toString().replace("'", "'\\''") + "'"
}
