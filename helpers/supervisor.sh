# Usage: bash supervisor.sh WRAPPER_PID sif|docker IMAGE NETWORK GPU STEP_IMAGE STARTUP_SECONDS MEGABYTES CPUS \
#            HOST PORT [ARGUMENT...]
#
# Runs a *Predictor*, which is a model's container, until it ends, predictor.stop appears, or the task's *wrapper*
# (Nextflow's .command.run) is gone. It then removes the container. STEP_IMAGE is the task's own image, if it has one.
# Writes predictor.started when the task can join the network, and predictor.exit when the Predictor has ended.
# If this machine cannot run the Predictor as asked, the script prints why and exits without predictor.started.

wrapper=$1
kind=$2
image=$3
network=$4
gpu=$5
step_image=$6
startup_seconds=$7
limits=(--memory "$8m" --cpus "$9")
shift 9

# Whether the task's wrapper is alive, and has not asked for the Predictor to end.
is_wanted() { [[ ! -e predictor.stop ]] && kill -0 "$wrapper" 2>/dev/null; }

# Whether the process that runs the Predictor's container is alive.
is_running() { kill -0 "$predictor" 2>/dev/null; }

# Usage: abandon REASON. Prints why this machine cannot run the Predictor, cleans up, and exits with 1.
abandon() {
    echo "$1"
    "stop_$kind"
    exit 1
}

# Usage: report FILE TEXT. Writes TEXT to FILE atomically, so that the wrapper never reads half of it.
report() { echo "$2" >"$1.part" && mv "$1.part" "$1"; }

# Usage: within SECONDS COMMAND...
# Runs COMMAND and returns its status, or kills it after SECONDS and returns 124. macOS lacks GNU's timeout.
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

# Cuts predictor.log down to its last megabyte once it has reached 10 MB.
cap_log() {
    if (($(wc -c <predictor.log) >= 10000000)); then
        tail -c 1000000 predictor.log >predictor.tail && cat predictor.tail >predictor.log
    fi
}

# Usage: container_init net|pid
# Prints the pid of the container's first process. Fails until that process has its own namespace of the given kind.
container_init() {
    local child
    for child in $(pgrep -P "$predictor"); do
        [[ -e /proc/$child/ns/$1 && ! /proc/$child/ns/$1 -ef /proc/self/ns/$1 ]] && echo "$child" && return
    done
    return 1
}

# Starts the Predictor with Apptainer or Singularity in the background, and sets `predictor` to the pid.
# If the Predictor's network is private, waits for it and sets `network_pid` to a process inside it.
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
    # An empty environment, since APPTAINER_BIND would defeat --containall. Without root, the engine needs the XDG
    # and DBUS variables to set limits on memory and CPUs.
    local clean_env=(env -i PATH="$PATH" HOME="${HOME:-/}"
        ${XDG_RUNTIME_DIR:+"XDG_RUNTIME_DIR=$XDG_RUNTIME_DIR"}
        ${DBUS_SESSION_BUS_ADDRESS:+"DBUS_SESSION_BUS_ADDRESS=$DBUS_SESSION_BUS_ADDRESS"})
    local trial=(within "$startup_seconds" "${clean_env[@]}" "$engine" exec "${options[@]}")
    # A trial container that only runs `true` tells this machine's faults from the Predictor's. The limits are added
    # only if a second trial passes with them, since they need cgroups, which few sites give to users.
    if refusal=$("${trial[@]}" "${step_image:-$image}" true 2>&1); then
        "${trial[@]}" "${limits[@]}" "${step_image:-$image}" true &>/dev/null && options+=("${limits[@]}")
    elif (($? == 124)); then
        abandon "A container did not start within $startup_seconds s; see --startup_timeout."
    elif [[ -n $step_image ]] || "$engine" sif list "$image" &>/dev/null; then
        abandon "It needs user and network namespaces, and a trial with them failed: $refusal"
    fi
    "${clean_env[@]}" "$engine" --quiet run "${options[@]}" "$image" "$@" &
    predictor=$!
    SECONDS=0
    until [[ $network == true ]] || network_pid=$(container_init net); do
        is_running && is_wanted || return 0
        ((SECONDS < startup_seconds)) ||
            abandon "Its container did not start within $startup_seconds s; see --startup_timeout."
        sleep 0.05
    done
}

# Sends TERM to Apptainer, KILL to the container after 3 s, and KILL to Apptainer only after 10 s, since that would
# leave Apptainer's helper processes behind. `waited` counts steps of 0.05 s.
stop_sif() {
    local waited=0 init
    kill "$predictor"
    while is_running && ((++waited < 200)); do
        sleep 0.05
        ((waited < 60)) || { init=$(container_init pid) && kill -KILL "$init"; }
    done
    ! is_running || kill -KILL "$predictor"
} 2>/dev/null

# Starts the Predictor with Docker in the background, and sets `predictor` to the pid of the attached client.
# An idle *holder* container owns the network that the Predictor and the task share. So the task can still start
# after the Predictor has crashed, and can report the crash.
start_docker() {
    local holder=(--detach --name "$NXF_BOXID-network")
    local options=(--security-opt no-new-privileges --log-driver none --env "EPIC_BENCH_GPU=$gpu")
    # With --memory-swap equal to --memory, the container gets no swap.
    options+=("${limits[@]}" --memory-swap "${limits[1]}")
    options+=(--name "$NXF_BOXID-predictor" --network "container:$NXF_BOXID-network")
    # Docker would only warn, and go on without the limit.
    [[ $(docker info --format '{{.MemoryLimit}}') == true ]] || abandon "Docker cannot limit a container's memory here."
    [[ $network == true ]] || holder+=(--network none)
    # Docker's daemon sees every GPU of the node. SLURM_JOB_GPUS numbers the GPUs as the node does, whereas
    # CUDA_VISIBLE_DEVICES may number the job's own from 0.
    local granted=${SLURM_JOB_GPUS:-${CUDA_VISIBLE_DEVICES:-}}
    local gpus=all
    [[ -z $granted ]] || gpus="\"device=$granted\""
    # The holder asks for the GPUs too, so that a missing GPU shows before the Predictor starts.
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

# Removes the Predictor's container, the holder, and the task's own container, which a killed wrapper leaves behind.
stop_docker() {
    within 60 docker rm --force --volumes "$NXF_BOXID" "$NXF_BOXID-predictor" "$NXF_BOXID-network" &>/dev/null
}

trap 'touch predictor.stop' TERM INT HUP USR2
"start_$kind" "$@"
report predictor.started "${network_pid:-}"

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
# If the wrapper was killed, the task's Python process may still be waiting. It ends when it sees predictor.exit.
[[ -e predictor.exit ]] || report predictor.exit stopped
