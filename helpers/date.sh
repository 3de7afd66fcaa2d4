# Read by each task's shell. Nextflow 24.10 times a task with `date +%s%3N`, and stops it unless that gives
# milliseconds. The date of uutils, which Ubuntu has from 25.10 on, gives more digits.
date() {
    [[ $* == +%s%3N ]] || { command date "$@"; return; }
    local now
    now=$(command date +%s%N)
    now=${now/N/000}
    echo "${now:0:13}"
}
