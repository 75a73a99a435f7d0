#!/usr/bin/env bash
# Installs jsonassay from its packaged crate and from a git URL. Each copy then measures a real model from an
# empty folder, after its source is gone.
set -euo pipefail

# shellcheck source=scripts/lib/stack.sh
. "$(dirname -- "$0")/lib/stack.sh"

MODEL=smollm2-135m:q8_0
REPOSITORY=jsonassay-package-check

fail() {
    say "error: $1"
    exit 1
}

# install_into ROOT SOURCE_OPTION...: reuses the project's compiled dependencies. The setting gives jsonassay
# itself other file names, so that neither build can pass for the other.
install_into() {
    run_cargo install --locked --debug --config profile.dev.package.jsonassay.incremental=false \
        --root "$SCRATCH_DIR/$1" "${@:2}"
}

install_from_crate() {
    local id source=$SCRATCH_DIR/source unwanted
    id=$(cd "$PROJECT_DIR" && cargo pkgid --locked)
    # The installation is the verification.
    run_cargo package --locked --allow-dirty --no-verify
    mkdir "$source"
    # A crate's files carry an old date, which Cargo would take for "already built".
    tar -xzmf "$CARGO_TARGET_DIR/package/jsonassay-${id##*[#@]}.crate" --strip-components 1 -C "$source"

    for file in LICENSE-APACHE LICENSE-MIT README.md; do
        [[ -s $source/$file ]] || fail "the crate lacks $file"
    done
    diff -rq "$PROJECT_DIR/suites" "$source/suites" || fail "the crate lacks a part of the built-in suites"
    unwanted=$(cd "$source" && find . -name attempts.jsonl -o -name '*.png' -o -name node_modules)
    [[ -z $unwanted ]] || fail "the crate holds runs, screenshots or packages: $unwanted"

    install_into crate --path "$source"
    rm -rf "$source"
}

# Commits the working tree to a repository of its own, since the project's may be shallow, behind or absent.
install_from_git() {
    local source=$SCRATCH_DIR/$REPOSITORY
    git init --quiet --bare --initial-branch main "$source"
    local git=(git -C "$PROJECT_DIR" --git-dir "$source" --work-tree . -c user.name=check -c user.email=check@localhost)
    "${git[@]}" add --all
    "${git[@]}" commit --quiet --no-verify --no-gpg-sign --message "Check the installation"

    install_into git --git "file://$source" jsonassay
    rm -rf "$source" "${CARGO_HOME:-$HOME/.cargo}"/git/{db,checkouts}/"$REPOSITORY"-*
}

# try_out ROOT
try_out() {
    local program=$SCRATCH_DIR/$1/bin/jsonassay suite
    cd "$(mktemp -d "$SCRATCH_DIR/empty.XXXXXX")"
    for suite in "$PROJECT_DIR"/suites/*/; do
        "$program" check "$(basename "$suite")" >/dev/null
    done
    run_child "$program" run displacement --url "$SERVER_URL" --model "$MODEL,temperature=0,max_tokens=32" \
        --repeats 1 --attempts 1 --limit 4 --format jsonl >rows.jsonl
    (($(wc -l <rows.jsonl) == 8)) || fail "the copy from $1 did not ask 4 cases in 2 modes"
    grep -q '"schema":true' rows.jsonl || fail "the copy from $1 got no answer that fits the schema"
    "$program" report latest --format html | grep -i '</html>' >/dev/null || fail "the copy from $1 wrote no page"
    "$program" init new-suite >/dev/null
    "$program" check new-suite >/dev/null
    say "The copy installed from $1 works."
}

need_cargo
need git
install_from_crate
install_from_git

install_ollama "$DEFAULT_OLLAMA_VERSION"
ensure_models "$OLLAMA" "$MODEL"
start_ollama "$OLLAMA" "$MODELS_DIR"
try_out crate
try_out git
