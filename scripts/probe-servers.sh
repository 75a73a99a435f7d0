#!/usr/bin/env bash
# Probes three releases of Ollama and llama.cpp, and writes the table at the end of docs/probe.md again.
# Arguments go to `jsonassay probe`. With any, the table is printed and the page stays as it is.
set -euo pipefail

# shellcheck source=scripts/lib/stack.sh
. "$(dirname -- "$0")/lib/stack.sh"

need_cargo
find_conda || die "llama.cpp cannot be set up" "put micromamba, mamba or conda on PATH"
run_cargo build --locked

# One thread each: on a busy machine, several threads spend most of their time waiting for one another.
model=smollm2-135m:q8_0
candidates=()
for version in 0.5.12 0.12.11 "$DEFAULT_OLLAMA_VERSION"; do
    install_ollama "$version"
    candidates+=(--model "$version=$model,num_thread=1,binary=$OLLAMA")
done
ensure_models "$OLLAMA" "$model"
install_llama_cpp 9222
candidates+=(--model "9222=$model,threads=1,binary=$LLAMA_SERVER")

run_child "$CARGO_TARGET_DIR/debug/jsonassay" probe "${candidates[@]}" --models-dir "$MODELS_DIR" \
    --runs-dir "$PROJECT_DIR/runs" --format csv "$@" >"$SCRATCH_DIR/findings.csv"

# A row starts with the candidate, the keyword, the variant, an empty pointer and the status.
awk -F, '
    $1 ~ /^[0-9.]+$/ && match($0, /,,[a-z_]+,/) {
        status = substr($0, RSTART + 2, RLENGTH - 3)
        start = length($1 $2) + 3
        variant = substr($0, start, RSTART - start)
        gsub(/^"|"$/, "", variant)
        gsub(/\\[a-z]|\$[a-zA-Z]+/, "`&`", variant)
        probe = "| `" $2 "` | " variant " |"
        if (!(probe in cells)) order[++probes] = probe
        cells[probe] = cells[probe] " " status " |"
        if (!seen[$1]++) {
            head = head " " ($1 ~ /\./ ? "Ollama " : "llama.cpp ") $1 " |"
            rule = rule "---|"
        }
    }
    END {
        print "| Keyword | Variant |" head "\n|---|---|" rule
        for (row = 1; row <= probes; row++) print order[row] cells[order[row]]
    }' "$SCRATCH_DIR/findings.csv" >"$SCRATCH_DIR/table.md"

if (($#)); then
    cat "$SCRATCH_DIR/table.md"
else
    page=$PROJECT_DIR/docs/probe.md
    sed '/^| Keyword |/,$d' "$page" | cat - "$SCRATCH_DIR/table.md" >"$SCRATCH_DIR/page.md"
    cp "$SCRATCH_DIR/page.md" "$page"
    say "Wrote $page"
fi
