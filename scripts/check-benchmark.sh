#!/usr/bin/env bash
# Type-checks the benchmark's JavaScript and Python. It uses the compiler that scripts/test-browser.sh installs.
set -euo pipefail

# shellcheck source=scripts/lib/stack.sh
. "$(dirname -- "$0")/lib/stack.sh"
# shellcheck source=scripts/lib/peers.sh
. "$LIB_DIR/peers.sh"

run_child "$PROJECT_DIR/tests/browser/node_modules/.bin/tsc" --project "$PROJECT_DIR/benches/commands"

# Pinned, so that a peer's release cannot fail this check.
INSPECT_VERSION=0.3.299
install_inspect
checker=$CACHE_DIR/ty-1.5.0
install_once "$checker" "$checker/bin/ty" install_from_pypi ty==1.5.0
run_child "$checker/bin/ty" check --error-on-warning --python "$INSPECT_PYTHON" "$PROJECT_DIR/benches/commands"
