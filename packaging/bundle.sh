# Sourced after environment.sh, by the scripts that package the program.

program_version() { "$root/build/release/bin/onnx-scalpel" --version | cut -d' ' -f2; }

# Installs the built program in a folder, with all the libraries that it needs.
install_bundle() {
    rm -rf "$1"
    in_environment cmake --install build/release --prefix "$1" --strip >&2
    in_environment python -B packaging/add_libraries.py "$1" >&2
}
