#!/usr/bin/env bash
# Sets up real servers and models, then runs every test. Arguments go to `cargo test`.
set -euo pipefail

# shellcheck source=scripts/lib/stack.sh
. "$(dirname -- "$0")/lib/stack.sh"

need_cargo
[[ $CACHE_DIR != *:* ]] ||
    die "the tests cannot use a cache with a colon in its path: $CACHE_DIR" "set JSONASSAY_CACHE to another folder"

ollamas=
for version in 0.5.12 0.12.11 "$DEFAULT_OLLAMA_VERSION"; do
    install_ollama "$version"
    ollamas=${ollamas:+$ollamas:}$OLLAMA
done
ensure_models "$OLLAMA" smollm2-135m:q8_0 smollm2-135m:q4_K_M smollm2-360m:q8_0
export JSONASSAY_TEST_OLLAMAS=$ollamas JSONASSAY_TEST_MODELS=$MODELS_DIR

if find_conda; then
    install_llama_cpp 9222
    export JSONASSAY_TEST_LLAMA_SERVER=$LLAMA_SERVER
else
    say "llama.cpp is not set up: it needs micromamba, mamba or conda on PATH"
fi

separator=--
for argument; do
    [[ $argument != -- ]] || separator=
done
run_cargo test --locked "$@" ${separator:+"$separator"} --include-ignored

# Arguments select among the Rust tests, so they leave these out.
(($# > 0)) || run_child "$PROJECT_DIR/scripts/test-browser.sh" --if-possible
