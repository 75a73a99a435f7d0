# shellcheck shell=bash
# Downloads SmolLM2, and has Ollama import and quantize it.

MODELS_DIR=$CACHE_DIR/models

# Sets the caller's repository, revision and weights_sha256. Pinned, so that everyone measures the same weights.
describe_model() {
    case $1 in
    smollm2-135m)
        repository=HuggingFaceTB/SmolLM2-135M-Instruct
        revision=12fd25f77366fa6b3b4b768ec3050bf629380bac
        weights_sha256=5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c
        ;;
    smollm2-360m)
        repository=HuggingFaceTB/SmolLM2-360M-Instruct
        revision=a10cc1512eabd3dde888204e902eca88bddb4951
        weights_sha256=e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e
        ;;
    *) die "there is no recipe for the model $1" "use smollm2-135m or smollm2-360m" ;;
    esac
}

# download_model NAME: sets the caller's `folder`.
download_model() {
    local repository revision weights_sha256 file endpoint=${HF_ENDPOINT:-https://huggingface.co}
    local remedy="check the network and run this again; HF_ENDPOINT selects a mirror of Hugging Face"
    describe_model "$1"
    local base=${endpoint%/}/$repository/resolve/$revision
    folder=$CACHE_DIR/downloads/$1-$revision
    [[ -f $folder/model.safetensors ]] || say "Downloading $repository"
    for file in config generation_config special_tokens_map tokenizer tokenizer_config; do
        download "$base/$file.json" "$folder/$file.json" "$remedy"
    done
    download "$base/model.safetensors" "$folder/model.safetensors" "$remedy" "$weights_sha256"
}

# manifest_of MODELS_DIR TAG: prints the path of the tag's manifest, or fails when it has none.
manifest_of() {
    local path
    for path in "$1"/manifests/*/library/"${2%:*}/${2#*:}"; do
        [[ -f $path ]] && printf '%s\n' "$path" && return
    done
    return 1
}

has_models() {
    local tag
    for tag; do
        manifest_of "$MODELS_DIR" "$tag" >/dev/null || return 1
    done
}

# ensure_models OLLAMA TAG...: a tag is a model and f16 or a quantization, as in smollm2-360m:q4_K_M.
ensure_models() {
    has_models "${@:2}" || with_cache_lock build_models "$@"
}

# Ollama works in a staging folder, which keeps half-made tags and its copies of the downloads out of MODELS_DIR.
build_models() {
    local ollama=$1 staging=$CACHE_DIR/staging tag
    shift
    has_models "$@" && return
    rm -rf "$staging"
    start_ollama "$ollama" "$staging"
    for tag; do
        has_models "$tag" && continue
        stage_model "$ollama" "$staging" "$tag"
        publish_model "$staging" "$tag"
    done
    stop_child "$SERVER_PID"
    rm -rf "$staging"
}

# stage_model OLLAMA STAGING TAG
stage_model() {
    local ollama=$1 staging=$2 tag=$3 unquantized=${3%:*}:f16 folder
    if ! manifest_of "$staging" "$unquantized" >/dev/null; then
        download_model "${tag%:*}"
        say "Importing $unquantized"
        # Relative to the Modelfile, because Ollama's syntax cannot hold every path.
        echo "FROM ./${folder##*/}" >"$CACHE_DIR/downloads/Modelfile"
        create_model "$ollama" "$unquantized" --file "$CACHE_DIR/downloads/Modelfile"
    fi
    if [[ $tag != "$unquantized" ]]; then
        say "Quantizing $tag"
        echo "FROM $unquantized" >"$SCRATCH_DIR/Modelfile"
        create_model "$ollama" "$tag" --file "$SCRATCH_DIR/Modelfile" --quantize "${tag#*:}"
    fi
}

# create_model OLLAMA TAG OPTION...
create_model() {
    ask_ollama "$1" create "${@:2}" ||
        die "$1 could not create $2; its message is above" \
            "check that $CACHE_DIR has 4 GB free; to fetch the model afresh, delete its downloads folder"
}

# publish_model STAGING TAG: the manifest comes last, so a tag that exists has all its blobs.
publish_model() {
    local manifest digest
    manifest=$(manifest_of "$1" "$2") || die "Ollama wrote no manifest for $2" "use Ollama $DEFAULT_OLLAMA_VERSION"
    grep -o 'sha256:[0-9a-f]\{64\}' "$manifest" | while read -r digest; do
        publish_file "$1" "blobs/${digest/:/-}"
    done
    publish_file "$1" "${manifest#"$1"/}"
}

# publish_file STAGING RELATIVE_PATH: Ollama still needs the staged file, so this copies it.
publish_file() {
    [[ -f $MODELS_DIR/$2 ]] && return
    { mkdir -p "$MODELS_DIR/${2%/*}" && cp "$1/$2" "$1/outgoing" && mv "$1/outgoing" "$MODELS_DIR/$2"; } ||
        die "cannot write to $MODELS_DIR" "$CACHE_REMEDY"
}
