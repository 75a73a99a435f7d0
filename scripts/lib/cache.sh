# shellcheck shell=bash
# The cache folder, its lock, and downloads into it. Nothing gets its final name until it is whole.

CACHE_DIR=${JSONASSAY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/jsonassay}
[[ $CACHE_DIR == /* ]] || CACHE_DIR=$PWD/$CACHE_DIR
CACHE_REMEDY="check the permissions and free space of $CACHE_DIR, or set JSONASSAY_CACHE to another folder"

# lock_cache try|wait: the kernel holds this lock, so it cannot go stale. macOS has Perl but no flock(1).
lock_cache() {
    if has flock; then
        if [[ $1 == wait ]]; then flock 9; else flock -n 9; fi
    else
        perl -MFcntl=:flock -e 'flock(STDIN, LOCK_EX | ($ARGV[0] eq "wait" ? 0 : LOCK_NB)) or exit 1' "$1" <&9
    fi
}

# with_cache_lock COMMAND...: another run may have done the work meanwhile, so COMMAND must look again.
with_cache_lock() {
    { mkdir -p "$CACHE_DIR" && touch "$CACHE_DIR/.lock"; } || die "cannot write to the cache" "$CACHE_REMEDY"
    exec 9>>"$CACHE_DIR/.lock"
    if ! lock_cache try; then
        say "Waiting for another set-up in $CACHE_DIR"
        run_child lock_cache wait || die "cannot lock the cache" "set JSONASSAY_CACHE to a folder on a local disk"
    fi
    "$@"
    exec 9>&-
}

sha256_of() {
    if has sha256sum; then sha256sum; else shasum -a 256; fi <"$1" | cut -d ' ' -f 1
}

# download URL FILE REMEDY [SHA256]: continues an interrupted download, so URL must never change its content.
download() {
    local url=$1 file=$2 remedy=$3 sha256=${4:-} status=0
    [[ -f $file ]] && return
    need curl
    local curl=(curl --fail --location --retry 3 --connect-timeout 30 --speed-limit 1 --speed-time 300
        --noproxy "localhost,127.0.0.1,::1,${no_proxy:-${NO_PROXY:-}}" --create-dirs --output "$file.part")
    if [[ -t 2 ]]; then curl+=(--progress-bar); else curl+=(--silent --show-error); fi

    run_child "${curl[@]}" --continue-at - --url "$url" || status=$?
    # The server would not continue: it has no ranges (33, 36), or the part was already whole (22, for HTTP 416).
    if [[ -s $file.part ]] && ((status == 22 || status == 33 || status == 36)); then
        status=0
        run_child "${curl[@]}" --url "$url" || status=$?
    fi
    ((status != 23)) || die "cannot write $file" "$CACHE_REMEDY"
    ((status == 0)) || die "cannot download $url" "$remedy"

    if [[ -n $sha256 && $(sha256_of "$file.part") != "$sha256" ]]; then
        rm "$file.part"
        die "$url does not have the expected SHA-256, and was discarded" "$remedy"
    fi
    mv "$file.part" "$file"
}
