# shellcheck shell=bash
# Installs Ollama and llama.cpp into the cache.

# shellcheck disable=SC2034
DEFAULT_OLLAMA_VERSION=0.24.0
OLLAMA_RELEASES=https://github.com/ollama/ollama/releases/download

# Sets CONDA, or fails when there is no such program.
find_conda() {
    for CONDA in micromamba mamba conda; do
        has "$CONDA" && return
    done
    return 1
}

install_ollama() {
    local prefix=$CACHE_DIR/ollama-$1
    OLLAMA=$prefix/bin/ollama
    if find_conda; then
        install_once "$prefix" "$OLLAMA" install_from_conda "ollama=$1=cpu*"
    else
        install_once "$prefix" "$OLLAMA" install_ollama_release "$1"
    fi
}

install_llama_cpp() {
    local prefix=$CACHE_DIR/llama.cpp-$1
    LLAMA_SERVER=$prefix/bin/llama-server
    find_conda || die "llama.cpp comes from conda-forge, and no conda is on PATH" "install micromamba"
    install_once "$prefix" "$LLAMA_SERVER" install_from_conda "llama.cpp=$1=cpu*"
}

# is_installed PREFIX PROGRAM: a conda environment cannot be renamed into place, so a marker says that it is whole.
is_installed() {
    [[ -f $1/.complete && -x $2 ]]
}

# install_once PREFIX PROGRAM INSTALLER WHAT
install_once() {
    is_installed "$1" "$2" || with_cache_lock install_afresh "$@"
}

install_afresh() {
    local prefix=$1 program=$2 installer=$3 what=$4
    is_installed "$prefix" "$program" && return
    rm -rf "$prefix"
    "$installer" "$what" "$prefix"
    [[ -x $program ]] || die "the installation has no $program" "run this again"
    touch "$prefix/.complete"
}

# install_from_conda SPEC PREFIX
install_from_conda() {
    say "Installing ${1%=*} from conda-forge into $2"
    run_child "$CONDA" create --quiet --yes --prefix "$2" --override-channels --channel conda-forge "$1" >&2 ||
        die "$CONDA could not install $1" "check that $CONDA can reach conda-forge, then run this again"
}

# ollama_asset VERSION: prints the name of the release's file for this machine.
ollama_asset() {
    local major minor archive=tar.zst
    IFS=. read -r major minor _ <<<"$1"
    if ((major == 0 && minor < 14)); then archive=tgz; fi
    case $(uname -s)-$(uname -m) in
    Linux-x86_64) echo "ollama-linux-amd64.$archive" ;;
    Linux-aarch64 | Linux-arm64) echo "ollama-linux-arm64.$archive" ;;
    Darwin-*) echo ollama-darwin.tgz ;;
    *) die "Ollama has no archive for $(uname -sm)" "use Linux or macOS; on Windows, use WSL" ;;
    esac
}

# install_ollama_release VERSION PREFIX
install_ollama_release() {
    local version=$1 prefix=$2 asset archive into=$2 decompress=gzip
    asset=$(ollama_asset "$version")
    archive=$CACHE_DIR/downloads/$version-$asset
    # The macOS archive has no bin/ of its own.
    [[ $asset != *darwin* ]] || into=$prefix/bin
    [[ $asset != *.zst ]] || decompress=zstd
    need "$decompress"

    say "Installing Ollama $version from its own release into $prefix"
    download "$OLLAMA_RELEASES/v$version/$asset" "$archive" \
        "check the network and run this again, or install micromamba to get Ollama from conda-forge"
    mkdir -p "$into"
    if ! run_child unpack "$decompress" "$archive" "$into"; then
        rm -rf "$archive" "$prefix"
        die "cannot unpack $asset, which was discarded" "check the free space in $CACHE_DIR, then run this again"
    fi
    rm "$archive"
}

# unpack DECOMPRESSOR ARCHIVE FOLDER
unpack() {
    "$1" -dc <"$2" | tar -xf - -C "$3"
}
