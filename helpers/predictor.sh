# Starts and stops a *Predictor*, which is a model that answers over HTTP. The *wrapper*, Nextflow's .command.run,
# sources this file outside the task's container, since a task cannot start a container.
# The Predictor's container runs beside the task with no mounts, on a private network that the task joins.
# The *supervisor*, supervisor.sh, runs that container in the background.

# Usage: start_predictor url|onnx|sif|docker SOURCE NETWORK GPU STEP_IMAGE STARTUP_SECONDS MEGABYTES CPUS [ARGUMENT...]
# Writes the Predictor's address to predictor.url, and starts its container for the kinds sif and docker.
# Starts nothing for onnx. NETWORK is true if the Predictor may use the machine's network, and STEP_IMAGE is the
# task's own image. If this machine cannot run the Predictor, predictor.fault tells the task why.
start_predictor() {
    local kind=$1 source=$2 network=$3
    local host=127.0.0.1 port=5000
    local traps
    # Under Docker, predictor_network is the network that the task's own container joins.
    if [[ $kind == onnx ]]; then
        predictor_network=none
        return
    fi
    if [[ $kind == url ]]; then
        predictor_network=host
        printf '%s\n' "$source" >predictor.url
        return
    fi
    # join_network has restarted the wrapper on the Predictor's network, so the Predictor is already running.
    [[ -z ${EPIC_BENCH_JOINED:-} ]] || return 0
    rm -f predictor.*

    if [[ $kind == sif && $network == true ]]; then
        # All Predictors on this node then share the node's network, so each takes a random loopback address.
        host=127.$((RANDOM % 254 + 1)).$((RANDOM % 256)).$((RANDOM % 254 + 1))
        port=$((20000 + RANDOM % 10000))
    fi
    echo "http://$host:$port" >predictor.url
    predictor_network=container:${NXF_BOXID:-}-network

    # The wrapper's own trap would swallow these signals until the task has started.
    traps=$(trap -p TERM INT USR2)
    trap 'exit 143' TERM INT USR2
    # The supervisor gets its own process group and is orphaned, so that it can clean up after a killed wrapper.
    (
        set -m
        supervisor=$(dirname "${BASH_SOURCE[0]}")/supervisor.sh
        # Its arguments are the wrapper's pid, our first eight, the address, and then the Predictor's own arguments.
        bash "$supervisor" $$ "${@:1:8}" "$host" "$port" "${@:9}" </dev/null >>predictor.log 2>&1 &
        echo $! >predictor.supervisor
    )
    while [[ ! -e predictor.started ]] && supervisor_is_running; do sleep 0.05; done
    if [[ $kind == sif ]]; then
        # The image's size and time, by which the task tells whether the image has changed since the run began.
        stat -L -c '%s %Y' "$source" >predictor.version 2>/dev/null || true
    fi
    if [[ ! -e predictor.started ]]; then
        predictor_network=none
        tail -n 5 predictor.log >predictor.fault
    elif [[ $kind == sif && $network != true ]]; then
        join_network "$(<predictor.started)"
    fi
    eval "$traps"
}

# Asks the supervisor, if there is one, to end the Predictor, and waits until the supervisor has exited.
stop_predictor() {
    if [[ -e predictor.supervisor ]]; then
        touch predictor.stop
        while supervisor_is_running; do sleep 0.05; done
    fi
}

# Whether the supervisor's process exists and is not a zombie.
supervisor_is_running() { [[ $(ps -o stat= -p "$(<predictor.supervisor)") == *[RSDTIU]* ]]; }

# Usage: join_network PID
# Restarts the wrapper with exec, inside the user and network namespaces of PID. They are opened as descriptors 8
# and 9 first, which keeps them alive if PID ends. Returns only if they cannot be joined.
join_network() {
    local nsenter_command=(nsenter --user=/proc/self/fd/8 --net=/proc/self/fd/9 --preserve-credentials) refusal
    if [[ -n $1 ]] && { command exec 8<"/proc/$1/ns/user" 9<"/proc/$1/ns/net"; } 2>/dev/null; then
        if refusal=$("${nsenter_command[@]}" true 2>&1); then
            export EPIC_BENCH_JOINED=1
            exec "${nsenter_command[@]}" bash "$0"
        fi
        echo "Its private network cannot be joined with nsenter, from util-linux: $refusal" >predictor.fault
    fi
    # Either nsenter failed or the Predictor has already ended. The task reports which, and connects to nothing.
    stop_predictor
}
