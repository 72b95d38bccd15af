# Sourced after environment.sh: makes the Python environments that the importers' tests convert with.
# There are two, since OneFlow needs an older NumPy and protobuf than TensorFlow accepts.

importers_python=3.10  # the newest that OneFlow was built for

importer_prefix() {
    echo "$cache/$1-$importers_python-$(sha256 "$root/tests/importers/requirements-$1.txt" | cut -c1-12)"
}

create_base_python() {
    local base=$1 installer
    installer=$(find_installer) || exit
    rm -rf "$base"
    "$installer" create --yes --quiet --prefix "$base" --override-channels --channel conda-forge \
        "python=$importers_python" pip >&2 </dev/null || fail "$installer could not install Python $importers_python"
    touch "$base/.complete"
}

# create_importer BASE FRAMEWORK MODULES
create_importer() {
    local base=$1 target
    target=$(importer_prefix "$2")
    [ ! -e "$target/.complete" ] || return 0
    echo "Creating the $2 environment in $target" >&2
    rm -rf "$target"
    # Importing compiles only the modules that are used, which is much quicker than pip's compiling them all.
    {
        "$base/bin/python" -I -m venv --without-pip "$target" &&
            "$base/bin/python" -I -m pip --python "$target/bin/python" install --quiet --no-deps --no-compile \
                --no-cache-dir --requirement "$root/tests/importers/requirements-$2.txt" &&
            "$target/bin/python" -I -c "import $3"
    } >&2 </dev/null || fail "cannot set up $2; the messages are above"
    touch "$target/.complete"
}

# Exports the two interpreters. It has a lock of its own, so it can run in the background during a build.
ensure_importers() {
    mkdir -p "$cache"
    (
        if command -v flock >/dev/null; then flock 9; fi
        unset PYTHONPATH PYTHONHOME
        base=$cache/python-$importers_python
        [ -e "$base/.complete" ] || create_base_python "$base"
        create_importer "$base" oneflow oneflow_onnx,onnxruntime &
        oneflow=$!
        create_importer "$base" tensorflow tf2onnx.tfonnx,keras,tf_keras &
        tensorflow=$!
        status=0
        wait "$oneflow" || status=2
        wait "$tensorflow" || status=2
        exit "$status"
    ) 9>"$cache/importers-lock" || exit
    SCALPEL_TENSORFLOW_PYTHON=$(importer_prefix tensorflow)/bin/python
    SCALPEL_ONEFLOW_PYTHON=$(importer_prefix oneflow)/bin/python
    export SCALPEL_TENSORFLOW_PYTHON SCALPEL_ONEFLOW_PYTHON
}
