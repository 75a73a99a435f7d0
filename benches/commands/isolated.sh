#!/usr/bin/env bash
# The part of scripts/benchmark.sh that runs inside its network namespace. Arguments go to main.js.
set -euo pipefail

# shellcheck source=scripts/lib/stack.sh
. "$(dirname -- "$0")/../../scripts/lib/stack.sh"

ip link set lo up
if [[ -n $REAL_MODELS ]]; then
    start_ollama "$OLLAMA" "$MODELS_DIR" OLLAMA_MAX_LOADED_MODELS=1 OLLAMA_NUM_PARALLEL=1
    export SERVER_URL SERVER_LOG
fi
run_child node "$PROJECT_DIR/benches/commands/main.js" "$@"
