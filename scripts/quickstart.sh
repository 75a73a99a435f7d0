#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<'END'
Builds jsonassay and compares two quantizations of SmolLM2-360M-Instruct on a private Ollama.

Usage: scripts/quickstart.sh [OPTION...]

Options go to `jsonassay run`, for example --limit 10. The run is saved under the current folder.

Environment:
  JSONASSAY_CACHE  where Ollama and the models are kept [default: ~/.cache/jsonassay]
  HF_ENDPOINT      a mirror of Hugging Face
END
}

repeats=--repeats=1
for argument; do
    case $argument in
    -h | --help) usage && exit ;;
    --repeats | --repeats=*) repeats= ;;
    esac
done

# shellcheck source=scripts/lib/stack.sh
. "$(dirname -- "$0")/lib/stack.sh"

need_cargo
run_cargo build --release --locked

if has ollama; then
    OLLAMA=$(command -v ollama)
    say "Using $OLLAMA"
    # The tests run old versions of Ollama, which may not read what this one writes.
    MODELS_DIR=$CACHE_DIR/models-for-path-ollama
else
    install_ollama "$DEFAULT_OLLAMA_VERSION"
fi
ensure_models "$OLLAMA" smollm2-360m:q8_0 smollm2-360m:q4_K_M
start_ollama "$OLLAMA" "$MODELS_DIR"

settings=temperature=0,max_tokens=64
run_child "$CARGO_TARGET_DIR/release/jsonassay" run displacement --url "$SERVER_URL" \
    --model "q8_0=smollm2-360m:q8_0,$settings" \
    --model "q4_K_M=smollm2-360m:q4_K_M,$settings" \
    ${repeats:+"$repeats"} "$@"
