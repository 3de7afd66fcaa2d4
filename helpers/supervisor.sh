# Usage: bash supervisor.sh WRAPPER_PID sif|docker IMAGE NETWORK GPU STEP_IMAGE STARTUP_SECONDS MEGABYTES CPUS \
#            HOST PORT [ARGUMENT...]
#
# Runs a Predictor until it ends, predictor.stop appears, or the task's wrapper is gone, and leaves nothing behind.
# Writes predictor.started when the task can join the network, and predictor.exit when the Predictor has ended.
# If this machine cannot run it as asked, it prints why and ends without predictor.started.

wrapper=$1
kind=$2
image=$3
network=$4
gpu=$5
step_image=$6
startup_seconds=$7
caps=(--memory "$8m" --cpus "$9")
shift 9

# Whether the task's wrapper is alive, and has not asked for the Predictor to end.
is_wanted() { [[ ! -e predictor.stop ]] && kill -0 "$wrapper" 2>/dev/null; }

is_running() { kill -0 "$predictor" 2>/dev/null; }

# Usage: abandon REASON. Gives up, since this machine cannot run the Predictor as asked.
abandon() {
    echo "$1"
    "stop_$kind"
    exit 1
}

# Usage: report FILE TEXT. The file appears whole, so that the wrapper never reads half of it.
report() { echo "$2" >"$1.part" && mv "$1.part" "$1"; }

# Usage: within SECONDS COMMAND...
# As GNU's timeout, which macOS lacks: the status is 124 if the command had to be ended.
within() {
    local deadline=$((SECONDS + $1)) command
    "${@:2}" &
    command=$!
    while kill -0 "$command" 2>/dev/null; do
        ((SECONDS <= deadline)) || { kill "$command"; return 124; }
        sleep 0.05
    done
    wait "$command"
}

# Past 10 MB, only the last megabyte is kept.
cap_log() {
    if (($(wc -c <predictor.log) >= 10000000)); then
        tail -c 1000000 predictor.log >predictor.tail && cat predictor.tail >predictor.log
    fi
}

# Usage: container_init net|pid
# Prints the id of the container's first process, once it has a namespace of this kind to itself.
container_init() {
    local child
    for child in $(pgrep -P "$predictor"); do
        [[ -e /proc/$child/ns/$1 && ! /proc/$child/ns/$1 -ef /proc/self/ns/$1 ]] && echo "$child" && return
    done
    return 1
}

# Starts the Predictor in the background, and sets `joinable` to a process in its network, if that is private.
start_sif() {
    local engine refusal
    local options=(--userns --containall --no-mount bind-paths,hostfs,cwd --env "EPIC_BENCH_GPU=$gpu")
    engine=$(command -v apptainer || command -v singularity) ||
        abandon "${image##*/} needs Apptainer or Singularity, and neither is on PATH."
    if [[ $network == true ]]; then
        options+=(--bind /etc/hosts:/etc/hosts:ro)
    else
        options+=(--net --network none)
    fi
    if [[ $gpu == true ]]; then
        # Apptainer would only warn, and go on without one.
        nvidia-smi -L &>/dev/null || abandon "--predictor_gpu asks for a GPU, but nvidia-smi finds none."
        options+=(--nv ${CUDA_VISIBLE_DEVICES:+--env "CUDA_VISIBLE_DEVICES=$CUDA_VISIBLE_DEVICES"})
    fi
    # An empty environment, since APPTAINER_BIND would defeat --containall. A user's caps are set through the last two.
    local clean=(env -i PATH="$PATH" HOME="${HOME:-/}"
        ${XDG_RUNTIME_DIR:+"XDG_RUNTIME_DIR=$XDG_RUNTIME_DIR"}
        ${DBUS_SESSION_BUS_ADDRESS:+"DBUS_SESSION_BUS_ADDRESS=$DBUS_SESSION_BUS_ADDRESS"})
    local trial=(within "$startup_seconds" "${clean[@]}" "$engine" exec "${options[@]}")
    # A trial tells this machine's faults from the Predictor's. Caps need control groups, which few sites give to users.
    if refusal=$("${trial[@]}" "${step_image:-$image}" true 2>&1); then
        "${trial[@]}" "${caps[@]}" "${step_image:-$image}" true &>/dev/null && options+=("${caps[@]}")
    elif (($? == 124)); then
        abandon "A container did not start within $startup_seconds s; see --startup_timeout."
    elif [[ -n $step_image ]] || "$engine" sif list "$image" &>/dev/null; then
        abandon "It needs user and network namespaces, and a trial with them failed: $refusal"
    fi
    "${clean[@]}" "$engine" --quiet run "${options[@]}" "$image" "$@" &
    predictor=$!
    SECONDS=0
    until [[ $network == true ]] || joinable=$(container_init net); do
        is_running && is_wanted || return 0
        ((SECONDS < startup_seconds)) ||
            abandon "Its container did not start within $startup_seconds s; see --startup_timeout."
        sleep 0.05
    done
}

# KILL would strand Apptainer's helpers, so the container gets it after 3 s, and Apptainer only after 10.
stop_sif() {
    local waited=0 init
    kill "$predictor"
    while is_running && ((++waited < 200)); do
        sleep 0.05
        ((waited < 60)) || { init=$(container_init pid) && kill -KILL "$init"; }
    done
    ! is_running || kill -KILL "$predictor"
} 2>/dev/null

# A third container holds the network, so that the task can start, and tell of it, after the Predictor has ended.
start_docker() {
    local holder=(--detach --name "$NXF_BOXID-network")
    local options=(--security-opt no-new-privileges --log-driver none --env "EPIC_BENCH_GPU=$gpu")
    # With the same limit for memory and swap together, it gets no swap.
    options+=("${caps[@]}" --memory-swap "${caps[1]}")
    options+=(--name "$NXF_BOXID-predictor" --network "container:$NXF_BOXID-network")
    # Docker would only warn, and go on without the limit.
    [[ $(docker info --format '{{.MemoryLimit}}') == true ]] || abandon "Docker cannot limit a container's memory here."
    [[ $network == true ]] || holder+=(--network none)
    # Docker's daemon sees every GPU of the node. Slurm's own variable has the node's numbers, where CUDA's may
    # start at 0.
    local granted=${SLURM_JOB_GPUS:-${CUDA_VISIBLE_DEVICES:-}}
    local gpus=all
    [[ -z $granted ]] || gpus="\"device=$granted\""
    # The holder asks too, so that a missing GPU shows before the Predictor starts.
    if [[ $gpu == true ]]; then
        holder+=(--gpus "$gpus")
        options+=(--gpus "$gpus")
    fi
    within "$startup_seconds" docker run "${holder[@]}" "$step_image" sleep infinity &>predictor.docker &&
        within "$startup_seconds" docker create "${options[@]}" "$image" "$@" &>predictor.docker ||
        abandon "Docker refused it, or took over $startup_seconds s. $(<predictor.docker)"
    docker start --attach "$NXF_BOXID-predictor" &
    predictor=$!
}

# Removes the task's own container too, which a killed wrapper leaves behind.
stop_docker() {
    within 60 docker rm --force --volumes "$NXF_BOXID" "$NXF_BOXID-predictor" "$NXF_BOXID-network" &>/dev/null
}

trap 'touch predictor.stop' TERM INT HUP USR2
"start_$kind" "$@"
report predictor.started "${joinable:-}"

while is_running && is_wanted; do
    cap_log
    sleep 0.1
done
cap_log
if ! is_running; then
    wait "$predictor"
    report predictor.exit $?
    while is_wanted; do sleep 0.1; done
fi
"stop_$kind"
# The command of a killed wrapper lives on until it sees this.
[[ -e predictor.exit ]] || report predictor.exit stopped
