# Sourced after environment.sh: makes the Python environment in which the targets' tests ask the real compilers.

# Exports its interpreter. It has a lock of its own, so it can run in the background during a build.
ensure_compilers() {
    local requirements=$root/tests/targets/requirements.txt target
    target=$cache/compilers-$(cat "$requirements" "$root/environment.yml" | sha256 - | cut -c1-12)
    (
        if command -v flock >/dev/null; then flock 9; fi
        [ ! -e "$target/.complete" ] || exit 0
        echo "Installing the compilers in $target" >&2
        unset PYTHONPATH PYTHONHOME
        rm -rf "$target"
        {
            "$prefix/bin/python" -I -m venv "$target" &&
                "$target/bin/python" -I -m pip install --quiet --disable-pip-version-check --no-deps --no-compile \
                    --no-cache-dir --requirement "$requirements"
        } >&2 </dev/null || fail "cannot install the compilers; the messages are above"
        touch "$target/.complete"
    ) 9>"$cache/compilers-lock" || exit
    export SCALPEL_COMPILERS_PYTHON=$target/bin/python
}
