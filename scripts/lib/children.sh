# shellcheck shell=bash
# Child processes that never outlive the script.
#
# Each child leads a process group, so that its own children can be stopped with it, and so that Ctrl-C
# does not take the server away from a run that is still saving its results.

# Indexed by the child's process id.
WATCHERS=()
FOREGROUND_PID=

SCRATCH_DIR=$(mktemp -d "${TMPDIR:-/tmp}/jsonassay.XXXXXX") ||
    die "cannot make a temporary folder" "set TMPDIR to a folder that you can write to"

# Only the script holds descriptor 8, so descriptor 7 reads end-of-file the moment that the script is gone.
mkfifo "$SCRATCH_DIR/lifeline"
# shellcheck disable=SC2094
exec 8<>"$SCRATCH_DIR/lifeline" 7<"$SCRATCH_DIR/lifeline"

# end_group PID: asks a process group to end, and insists after five seconds.
end_group() {
    local tries=50
    kill -TERM -- "-$1" 2>/dev/null || return 0
    while kill -0 -- "-$1" 2>/dev/null && ((tries-- > 0)); do
        sleep 0.1
    done
    kill -KILL -- "-$1" 2>/dev/null || true
}

# No trap runs when the script is killed outright, so a process outside it has to notice.
watch_over() {
    exec 8>&- 9>&- >/dev/null 2>&1
    read -r _ <&7 || true
    end_group "$1"
    rm -rf "$SCRATCH_DIR"
}

# start_child COMMAND...: sets CHILD_PID.
start_child() {
    set -m
    "$@" </dev/null 7<&- 8>&- &
    CHILD_PID=$!
    watch_over "$CHILD_PID" &
    WATCHERS[CHILD_PID]=$!
    disown $!
    set +m
}

stop_child() {
    end_group "$1"
    wait "$1" 2>/dev/null || true
    kill -KILL -- "-${WATCHERS[$1]}" 2>/dev/null || true
    unset "WATCHERS[$1]"
}

# Bash delays its traps during an ordinary command, but not during `wait`.
run_child() {
    local status=0
    start_child "$@"
    FOREGROUND_PID=$CHILD_PID
    wait "$FOREGROUND_PID" || status=$?
    stop_child "$FOREGROUND_PID"
    FOREGROUND_PID=
    return "$status"
}

# pass_on SIGNAL STATUS: lets the running command finish in its own way. A second signal stops waiting.
pass_on() {
    # shellcheck disable=SC2064
    trap "exit $2" HUP INT TERM
    if [[ -n $FOREGROUND_PID ]] && kill "-$1" -- "-$FOREGROUND_PID" 2>/dev/null; then
        wait "$FOREGROUND_PID" 2>/dev/null || true
    fi
    exit "$2"
}

clean_up() {
    local pid
    trap '' HUP INT TERM
    if ((${#WATCHERS[@]} > 0)); then
        for pid in "${!WATCHERS[@]}"; do
            stop_child "$pid"
        done
    fi
    rm -rf "$SCRATCH_DIR"
}

trap clean_up EXIT
trap 'pass_on HUP 129' HUP
trap 'pass_on INT 130' INT
trap 'pass_on TERM 143' TERM
