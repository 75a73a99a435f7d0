#!/usr/bin/env bash
# Type-checks the HTML report's JavaScript, and tests the report in headless Chromium.
# With --if-possible, a missing Node.js or Chromium skips this instead of failing.
set -euo pipefail

# shellcheck source=scripts/lib/stack.sh
. "$(dirname -- "$0")/lib/stack.sh"

readonly LEAST_NODE=26

if_possible=false
[[ ${1:-} != --if-possible ]] || if_possible=true

lacking() {
    $if_possible || die "the browser tests need $1" "$2"
    say "Skipped: the HTML report's browser tests and type check, which need $1"
    exit 0
}

chromium=${JSONASSAY_TEST_CHROMIUM:-}
for name in chromium chromium-browser google-chrome; do
    [[ -n $chromium ]] || chromium=$(command -v "$name" || true)
done
[[ -n $chromium ]] || lacking Chromium "install it, or set JSONASSAY_TEST_CHROMIUM to its path"
{ has node && has npm && (($(node --print 'parseInt(process.versions.node)') >= LEAST_NODE)); } ||
    lacking "Node.js $LEAST_NODE with npm" "install it"

need_cargo
# Built as for the Rust tests, the binary is not compiled a second time.
run_cargo test --locked --no-run --test it
target=$(exec_cargo metadata --no-deps --format-version 1 |
    node --print 'JSON.parse(fs.readFileSync(0)).target_directory')
export JSONASSAY_TEST_BINARY=$target/debug/jsonassay JSONASSAY_TEST_CHROMIUM=$chromium

cd "$PROJECT_DIR/tests/browser"
run_child npm ci --no-audit --no-fund
run_child npm run check
run_child npm test
