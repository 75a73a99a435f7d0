#!/usr/bin/env bash
# Runs the seeded simulations behind docs/statistics.md and prints its tables. Exits 1 if a target is missed.
set -euo pipefail

# shellcheck source=scripts/lib/stack.sh
. "$(dirname -- "$0")/lib/stack.sh"

need_cargo
run_cargo run --locked --release --example simulate
