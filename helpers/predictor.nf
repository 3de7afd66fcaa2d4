// The directives of PROBE and PREDICT, the processes that run a model. A *Predictor* is a model that answers over
// HTTP, from a container or a URL. predictor.sh starts and stops a Predictor's container.
//
// The *site's config* is the user's own, as given with -c. A process's directive replaces the value that the site's
// config sets for all processes, so each function here includes that value in its result.
// `model` is the class ModelLaunch of tasks/sources.py, as a map.

// Returns the task's beforeScript: the site's beforeScript, and then the commands that start the Predictor.
def startPredictor(model, code, task) {
    // start_predictor starts nothing for the kind 'onnx', so a stub run passes that kind.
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

// Returns the task's afterScript: the command that stops the Predictor, and then the site's afterScript.
def stopPredictor(task) {
    return "stop_predictor\n${siteSetting('afterScript', task)}"
}

// Returns the task's containerOptions. They are the site's, but under Docker the network is replaced by the
// Predictor's. The Predictor's container gets none of these options, since a mount could expose the gold standard.
def joinPredictor(task) {
    def options = asOneLine(siteSetting('containerOptions', task))
    if (workflow.containerEngine != 'docker') {
        return options
    }
    def without_network = options.replaceAll(/--net(work)?[= ]\S+/, '')
    return without_network + ' --network "$predictor_network"'
}

// Returns the task's clusterOptions: the site's, plus a GPU on Slurm if `model.gpu`. Returns null if there are none.
// The processes put the result in ext.cluster_options, and conf/tasks.config sets clusterOptions from that withName,
// because a site's withLabel setting would replace a directive in the process.
def askForGpu(model, task) {
    def options = siteSettingByLabel('clusterOptions', task) ?: siteSetting('clusterOptions', task)
    if (task.executor == 'slurm' && model.gpu) {
        return withGpu(asOneLine(options))
    }
    return options ?: null
}

// Returns these sbatch options with a request for one GPU added, or unchanged if they already ask for a GPU.
def withGpu(options) {
    def gpu_option = /(^|\s)(--gpus\b|-G)/
    def gpu_resource = /--(gres|tres-per-task)[= ]+(\S*[,:\/'"])?gpu\b/
    if (options.find(gpu_option) || options.find(gpu_resource)) {
        return options
    }
    // Slurm heeds only the last --gres, so the GPU joins the site's list: --gres=tmp:5 becomes --gres=gpu:1,tmp:5.
    def without_none = options.replaceAll(/--gres[= ]+['"]?none\b['"]?/, '')
    def list_start = /--gres[= ]+['"]?/
    if (without_none.find(list_start)) {
        return without_none.replaceAll(list_start, '$0gpu:1,')
    }
    return "${without_none} --gres=gpu:1".trim()
}

// The value that the site's config sets for the directive `name` for all processes, or '' if it sets none.
def siteSetting(name, task) {
    return valueFor(nextflow.Global.session.config.process[name], task)
}

// The value that the site's config sets for the directive `name` in a withLabel block that matches PROBE and
// PREDICT, or '' if it sets none. If several blocks match, the last one wins.
def siteSettingByLabel(name, task) {
    def blocks = nextflow.Global.session.config.process.findAll { selector, block ->
        selector.startsWith('withLabel:') && selectsModelTasks(selector.minus('withLabel:').trim()) && block[name]
    }
    return blocks ? valueFor(blocks.values().toList().last()[name], task) : ''
}

// Whether a withLabel pattern matches PROBE and PREDICT. It is a regular expression, which a leading ! negates.
def selectsModelTasks(pattern) {
    if (pattern.startsWith('!')) {
        return !selectsModelTasks(pattern.substring(1).trim())
    }
    return ['entry', 'predictor'].any { label -> label.matches(pattern) }
}

// A setting's value for the task, or '' if it is unset. A closure is called, and may refer to task, params or workflow.
def valueFor(setting, task) {
    def value = setting instanceof Closure ? [task: task, params: params, workflow: workflow].with(setting) : setting
    return value ?: ''
}

// Joins options, which may be a string or a list, into one string.
def asOneLine(options) {
    return [options].flatten().join(' ')
}

// The text in single quotes, so that a shell reads it as one literal word.
def shellQuoted(text) {
    return "'" + text.toString().replace("'", "'\\''") + "'"
}
