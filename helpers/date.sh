# Each task's shell sources this file through BASH_ENV, so that `date +%s%3N` always prints milliseconds.
# Nextflow 24.10 times a task with that command, and fails the task on any other output. The date of uutils, which
# Ubuntu has from 25.10 on, prints more digits.
date() {
    [[ $* == +%s%3N ]] || { command date "$@"; return; }
    local now
    now=$(command date +%s%N)
    # A date without %N, as on macOS, prints a literal N. Milliseconds since 1970 have 13 digits.
    now=${now/N/000}
    echo "${now:0:13}"
}
