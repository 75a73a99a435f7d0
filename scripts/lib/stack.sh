# shellcheck shell=bash
# Sets up real servers and models in a cache folder. Source this file, then call:
#
#   install_ollama VERSION           sets OLLAMA to the program
#   install_llama_cpp BUILD          sets LLAMA_SERVER to the program; needs `find_conda` to succeed
#   ensure_models OLLAMA TAG...      puts tags such as smollm2-360m:q8_0 into MODELS_DIR
#   start_ollama OLLAMA MODELS_DIR   sets SERVER_URL and SERVER_PID
#   stop_child PID                   stops a server early; every child is stopped on exit anyway
#   run_child COMMAND...             runs a long command so that a signal to the script reaches it
#   run_cargo ARGUMENT...            the same for cargo, in the project's folder
#
# Results come back in variables because a subshell would hide its children from the clean-up.
# The library owns the script's traps and file descriptors 7 to 9, and keeps to what bash 3.2 (macOS) has.

set -euo pipefail

LIB_DIR=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")" && pwd -P)
PROJECT_DIR=${LIB_DIR%/scripts/lib}

# Cargo runs in the project's folder, so a relative path would change its meaning.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PROJECT_DIR/target}
[[ $CARGO_TARGET_DIR == /* ]] || CARGO_TARGET_DIR=$PWD/$CARGO_TARGET_DIR

say() {
    printf '%s\n' "$*" >&2
}

# die PROBLEM REMEDY: exits with the status that jsonassay gives when a server or the disk is not available.
die() {
    printf 'error: %s\nhelp: %s\n' "$1" "$2" >&2
    exit 5
}

has() {
    command -v "$1" >/dev/null
}

# need PROGRAM [REMEDY]
need() {
    has "$1" || die "$1 is not on PATH" "${2:-install $1 with the package manager of your system}"
}

need_cargo() {
    need cargo "install Rust with rustup, then open a new terminal"
}

run_cargo() {
    run_child exec_cargo "$@"
}

exec_cargo() {
    cd "$PROJECT_DIR" && exec cargo "$@"
}

# shellcheck source=scripts/lib/children.sh
. "$LIB_DIR/children.sh"
# shellcheck source=scripts/lib/cache.sh
. "$LIB_DIR/cache.sh"
# shellcheck source=scripts/lib/install.sh
. "$LIB_DIR/install.sh"
# shellcheck source=scripts/lib/server.sh
. "$LIB_DIR/server.sh"
# shellcheck source=scripts/lib/models.sh
. "$LIB_DIR/models.sh"
