#!/usr/bin/env bash
# It needs no other file, so it can be copied to the machine that runs it.
set -euo pipefail

usage() {
    cat <<'END'
Checks the live stack against an approved baseline, for a timer or a CI job. It never moves the baseline.

Usage: scripts/nightly.sh [BASELINE] [OPTION...]

BASELINE is a name from `jsonassay approve` [default: prod]. Options go to `jsonassay run`, for example
--max-time 6h. The log goes to standard output, and its last line is the result.

Environment:
  JSONASSAY          the program [default: jsonassay]
  JSONASSAY_RUNS     where runs and approvals are stored [default: runs]
  JSONASSAY_REPORTS  where reports are written [default: reports]

The exit code is that of `jsonassay run`, or 5 while an earlier job is still running.
END
}

log() {
    printf '%s nightly: %s\n' "$(date -u +%Y-%m-%dT%H:%M:%SZ)" "$*"
}

finish() {
    log "$2 (exit $1)"
    exit "$1"
}

# The kernel holds the lock, so a crash cannot leave it behind. macOS has Perl but no flock(1).
take_lock() {
    if command -v flock >/dev/null; then
        flock -n 9
    else
        perl -MFcntl=:flock -e 'flock(STDIN, LOCK_EX | LOCK_NB) or exit 1' <&9
    fi
}

baseline=prod
case ${1:-} in
-h | --help) usage && exit ;;
'' | -*) ;;
*) baseline=$1 && shift ;;
esac
program=${JSONASSAY:-jsonassay} runs=${JSONASSAY_RUNS:-runs} reports=${JSONASSAY_REPORTS:-reports}

[[ $baseline != latest ]] ||
    finish 2 "ERROR: 'latest' moves every night and would hide a slow decline. Use: jsonassay approve RUN --as prod"
command -v "$program" >/dev/null || finish 2 "ERROR: there is no program '$program'. Set JSONASSAY to its path"
[[ -d $runs ]] || finish 2 "ERROR: there is no folder '$runs' in $PWD. Set JSONASSAY_RUNS to the one with the baseline"
touch -- "$runs/.nightly.lock" || finish 5 "UNAVAILABLE: cannot write to $runs"
exec 9<"$runs/.nightly.lock"
take_lock || finish 5 "SKIPPED: an earlier job is still running in $runs"

log "checking against $baseline with $("$program" --version)"
"$program" run --baseline "$baseline" --runs-dir "$runs" --reports-dir "$reports" "$@" </dev/null 2>&1 &
run=$!

# A signal ends `wait`, and not the run, which still has its results to save.
trap 'kill -TERM "$run" 2>/dev/null || true; signalled=yes' INT TERM HUP
signalled=yes
while [[ $signalled ]]; do
    signalled='' status=0
    wait "$run" || status=$?
done

case $status in
0) finish 0 "PASS" ;;
1) finish 1 "FAIL: a regression or a failed criterion" ;;
2) finish 2 "ERROR: bad usage or a bad file" ;;
3) finish 3 "DRIFT: the stack is not that of $baseline. If that is meant, run with --refreeze, then approve" ;;
4) finish 4 "INCONCLUSIVE: too little evidence, or the run is incomplete" ;;
5) finish 5 "UNAVAILABLE: the server or the disk" ;;
130) finish 130 "INTERRUPTED" ;;
*) finish "$status" "ERROR: jsonassay ended unexpectedly" ;;
esac
