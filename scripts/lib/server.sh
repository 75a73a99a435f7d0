# shellcheck shell=bash
# A private Ollama: its own port, models folder and home, and none of the user's OLLAMA_* settings.

# exec_private NAME=VALUE... COMMAND...: replaces the shell, so it is only for `start_child` and `run_child`.
exec_private() {
    local name
    for name in $(compgen -e OLLAMA_); do
        unset "$name"
    done
    # Without the last two, Ollama calls home, and deletes files that it does not know from the models folder.
    exec env HOME="$SCRATCH_DIR" OLLAMA_NO_CLOUD=1 OLLAMA_NOPRUNE=1 "$@"
}

# start_ollama OLLAMA MODELS_DIR [NAME=VALUE...]: sets SERVER_URL, SERVER_PID and SERVER_LOG.
start_ollama() {
    local deadline=$((SECONDS + 120))
    need curl
    SERVER_LOG=$(mktemp "$SCRATCH_DIR/ollama.XXXXXX")
    # The kernel picks the port and the log names it, so the server that answers can only be this one.
    start_child exec_private OLLAMA_HOST=127.0.0.1:0 OLLAMA_MODELS="$2" "${@:3}" "$1" serve >"$SERVER_LOG" 2>&1
    SERVER_PID=$CHILD_PID
    while kill -0 "$SERVER_PID" 2>/dev/null && ((SECONDS < deadline)); do
        SERVER_URL=$(sed -n 's|.*Listening on \(127\.0\.0\.1:[0-9]*\) .*|http://\1|p' "$SERVER_LOG")
        if [[ -n $SERVER_URL ]] && answers "$SERVER_URL/api/version"; then
            return
        fi
        sleep 0.1
    done
    tail -n 20 "$SERVER_LOG" >&2
    die "$1 did not start; the end of its log is above" "check that \`$1 serve\` works, or reinstall it"
}

answers() {
    curl --disable --silent --fail --noproxy '*' --max-time 2 --output /dev/null "$1"
}

# ask_ollama OLLAMA ARGUMENT...: runs a command against the private server, and shows its output only on failure.
ask_ollama() {
    local log=$SCRATCH_DIR/command.log
    run_child exec_private OLLAMA_HOST="$SERVER_URL" "$@" >"$log" 2>&1 && return
    tail -n 5 "$log" >&2
    return 1
}
