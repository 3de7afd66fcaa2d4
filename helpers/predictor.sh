# Sourced by a task's wrapper, outside the task's container, since a task cannot start a container.
# The Predictor runs beside the task with no mounts, on a private network that the task joins.

# Usage: start_predictor url|onnx|sif|docker SOURCE NETWORK GPU STEP_IMAGE STARTUP_SECONDS MEGABYTES CPUS [ARGUMENT...]
# Leaves its address in predictor.url. If this machine cannot run it, predictor.fault tells the task why.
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
    # This is the wrapper again, now on the Predictor's network.
    [[ -z ${EPIC_BENCH_JOINED:-} ]] || return 0
    rm -f predictor.*

    if [[ $kind == sif && $network == true ]]; then
        # All shards on this node share its network, so each takes an address of its own.
        host=127.$((RANDOM % 254 + 1)).$((RANDOM % 256)).$((RANDOM % 254 + 1))
        port=$((20000 + RANDOM % 10000))
    fi
    echo "http://$host:$port" >predictor.url
    predictor_network=container:${NXF_BOXID:-}-network

    # The wrapper's own trap would swallow these signals until the task has started.
    traps=$(trap -p TERM INT USR2)
    trap 'exit 143' TERM INT USR2
    # In a process group of its own and nobody's child, so that it outlasts a killed wrapper.
    (
        set -m
        supervisor=$(dirname "${BASH_SOURCE[0]}")/supervisor.sh
        # It gets our first eight arguments, the address, and then the Predictor's own arguments.
        bash "$supervisor" $$ "${@:1:8}" "$host" "$port" "${@:9}" </dev/null >>predictor.log 2>&1 &
        echo $! >predictor.supervisor
    )
    while [[ ! -e predictor.started ]] && supervisor_is_running; do sleep 0.05; done
    if [[ $kind == sif ]]; then
        # The image's size and time, for the task to compare with those that it had when the run began.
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

# Asks the supervisor to end the Predictor, and waits until it has.
stop_predictor() {
    if [[ -e predictor.supervisor ]]; then
        touch predictor.stop
        while supervisor_is_running; do sleep 0.05; done
    fi
}

# Whether the supervisor is in any state but that of a zombie.
supervisor_is_running() { [[ $(ps -o stat= -p "$(<predictor.supervisor)") == *[RSDTIU]* ]]; }

# Starts the wrapper again inside the namespaces of this process. Once open, they outlive it.
join_network() {
    local joining=(nsenter --user=/proc/self/fd/8 --net=/proc/self/fd/9 --preserve-credentials) refusal
    if [[ -n $1 ]] && { command exec 8<"/proc/$1/ns/user" 9<"/proc/$1/ns/net"; } 2>/dev/null; then
        if refusal=$("${joining[@]}" true 2>&1); then
            export EPIC_BENCH_JOINED=1
            exec "${joining[@]}" bash "$0"
        fi
        echo "Its private network cannot be joined with nsenter, from util-linux: $refusal" >predictor.fault
    fi
    # Or it has ended already. The task reports that, and connects to nothing.
    stop_predictor
}
