#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<'END'
Measures jsonassay beside promptfoo and Inspect AI, and prints the tables of docs/performance.md.
Exits 1 if a target is missed, or if a tool did not do all the work. Needs Linux.

Usage: scripts/benchmark.sh [--quick] [--keep DIR] [SECTION...]

Sections [default: all]:
  cost     start-up, overhead per request and peak memory, beside both peers
  latency  reported latency against a scripted server's true delay
  verdict  time to the verdict on a regression, beside promptfoo
  scale    score, report and compare on 100,000 and 1,000,000 requests
  shapes   every command on inputs that are large in one direction
  real     three quantizations on a real Ollama, beside promptfoo
  busy     the share of a run in which a real Ollama is busy

Options:
  --quick     small sizes, to see that the benchmark works
  --keep DIR  leave the inputs and outputs in DIR

Environment:
  JSONASSAY_BIN                       measure this program, and build nothing
  JSONASSAY_CACHE                     where the peers, Ollama and the models are kept [default: ~/.cache/jsonassay]
  PROMPTFOO_VERSION, INSPECT_VERSION  [default: the latest]
END
}

sections=() options=() keep=
while (($# > 0)); do
    case $1 in
    -h | --help) usage && exit ;;
    --quick) options+=("$1") ;;
    --keep) keep=${2:?--keep needs a folder} && shift ;;
    cost | latency | verdict | scale | shapes | real | busy) sections+=("$1") ;;
    *) printf 'error: there is no section or option %s\nhelp: --help lists them\n' "$1" >&2 && exit 2 ;;
    esac
    shift
done
((${#sections[@]} > 0)) || sections=(cost latency verdict scale shapes real busy)

# shellcheck source=scripts/lib/stack.sh
. "$(dirname -- "$0")/lib/stack.sh"
# shellcheck source=scripts/lib/peers.sh
. "$LIB_DIR/peers.sh"

# wants SECTION...: whether any of them was asked for.
wants() {
    local section
    for section; do
        [[ " ${sections[*]} " != *" $section "* ]] || return 0
    done
    return 1
}

need node "install Node.js 26"
need ip "install iproute2"
type -P time >/dev/null || die "GNU time is not on PATH" "install the package named time"
if wants latency; then need strace; fi
isolated=(unshare --user --map-root-user --net)
"${isolated[@]}" true ||
    die "cannot make a network namespace, which keeps the peers off the network" "use Linux, with user namespaces allowed"

if [[ -z ${JSONASSAY_BIN:-} ]]; then
    need_cargo
    run_cargo build --release --locked
    JSONASSAY_BIN=$CARGO_TARGET_DIR/release/jsonassay
fi
# A copy, so that a build in the meantime does not change what is measured.
cp "$(command -v "$JSONASSAY_BIN")" "$SCRATCH_DIR/jsonassay" || die "there is no program $JSONASSAY_BIN" "correct JSONASSAY_BIN"
export JSONASSAY_BIN=$SCRATCH_DIR/jsonassay

versions=
if wants cost latency verdict real; then
    install_promptfoo
    export PROMPTFOO
    versions+=", promptfoo $PROMPTFOO_VERSION on Node.js $(node --print process.versions.node)"
fi
if wants cost latency; then
    install_inspect
    export INSPECT_PYTHON
    versions+=", Inspect AI $INSPECT_VERSION on $("$INSPECT_PYTHON" --version)"
fi
export REAL_MODELS=
if wants real busy; then
    models=(smollm2-135m:{f16,q8_0,q4_K_M})
    install_ollama "$DEFAULT_OLLAMA_VERSION"
    ensure_models "$OLLAMA" "${models[@]}"
    export OLLAMA REAL_MODELS=${models[*]}
    versions+=", Ollama $DEFAULT_OLLAMA_VERSION with SmolLM2-135M-Instruct"
fi

folder=${keep:-$SCRATCH_DIR/work}
mkdir -p "$folder"
run_child "${isolated[@]}" "$PROJECT_DIR/benches/commands/isolated.sh" \
    --folder "$(realpath "$folder")" --versions "$versions" "${options[@]}" "${sections[@]}"
