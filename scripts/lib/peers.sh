# shellcheck shell=bash
# Installs the latest promptfoo and Inspect AI into the cache. Source stack.sh first.

# Sets PROMPTFOO to the program, and PROMPTFOO_VERSION unless it is set.
install_promptfoo() {
    need npm "install Node.js 26"
    PROMPTFOO_VERSION=${PROMPTFOO_VERSION:-$(npm view promptfoo version)} ||
        die "npm cannot tell the latest version of promptfoo" "check the network, or set PROMPTFOO_VERSION"
    local prefix=$CACHE_DIR/promptfoo-$PROMPTFOO_VERSION
    PROMPTFOO=$prefix/node_modules/.bin/promptfoo
    install_once "$prefix" "$PROMPTFOO" install_from_npm "promptfoo@$PROMPTFOO_VERSION"
}

# Sets INSPECT_PYTHON to a Python that has it, and INSPECT_VERSION unless it is set.
install_inspect() {
    need python3
    INSPECT_VERSION=${INSPECT_VERSION:-$(python3 -m pip index versions inspect-ai 2>/dev/null | sed -n '1s/.*(\(.*\))/\1/p')} ||
        die "pip cannot tell the latest version of Inspect AI" "check the network, or set INSPECT_VERSION"
    local prefix=$CACHE_DIR/inspect-ai-$INSPECT_VERSION
    INSPECT_PYTHON=$prefix/bin/python
    # Inspect AI speaks to Ollama through the openai package.
    install_once "$prefix" "$INSPECT_PYTHON" install_from_pypi "inspect-ai==$INSPECT_VERSION openai"
}

# install_from_npm PACKAGE PREFIX: the install scripts would download browsers and other parts that are not used.
install_from_npm() {
    say "Installing $1 into $2"
    mkdir -p "$2"
    run_child npm install --prefix "$2" --ignore-scripts --no-audit --no-fund --loglevel error "$1" >&2 ||
        die "npm could not install $1" "check the network, then run this again"
}

# install_from_pypi PACKAGES PREFIX
install_from_pypi() {
    local packages
    read -ra packages <<<"$1"
    say "Installing $1 into $2"
    { python3 -m venv "$2" && run_child "$2/bin/pip" install --quiet --disable-pip-version-check "${packages[@]}" >&2; } ||
        die "pip could not install $1" "check the network and that Python has its venv module, then run this again"
}
