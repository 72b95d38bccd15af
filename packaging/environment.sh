# Sourced by ./run, ./check and .ci/run: makes the conda-forge environment and builds in it.
# Everything here prints to standard error, so that `./run info model.onnx --json` can be piped.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/onnx-scalpel

micromamba_version=2.9.0-0
micromamba_releases=${SCALPEL_MICROMAMBA_RELEASES:-https://github.com/mamba-org/micromamba-releases/releases/download}
micromamba_sha256=${SCALPEL_MICROMAMBA_SHA256:-366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3}

fail() {
    echo "error: $*" >&2
    exit 2
}

sha256() { sha256sum "$1" | cut -d' ' -f1; }

# Prints the path of a verified micromamba, and downloads it the first time.
fetch_micromamba() {
    local program=$cache/micromamba-$micromamba_version/micromamba
    local url=$micromamba_releases/$micromamba_version/micromamba-linux-64
    if [ ! -x "$program" ]; then
        [ "$(uname -sm)" = "Linux x86_64" ] || fail "put micromamba, mamba or conda on PATH, and try again"
        mkdir -p "$(dirname "$program")"
        echo "Fetching micromamba $micromamba_version" >&2
        if command -v curl >/dev/null; then
            curl --fail --silent --show-error --location --output "$program.part" "$url"
        else
            wget --quiet --output-document "$program.part" "$url"
        fi || fail "cannot download $url. Put micromamba, mamba or conda on PATH, and try again"
        if [ "$(sha256 "$program.part")" != "$micromamba_sha256" ]; then
            rm -f "$program.part"
            fail "the download of $url has the wrong checksum, and was deleted"
        fi
        chmod +x "$program.part"
        mv "$program.part" "$program"
    fi
    echo "$program"
}

find_installer() {
    type -P micromamba || type -P mamba || type -P conda || fetch_micromamba
}

# create_environment PREFIX FILE
create_environment() {
    local prefix=$1 file=$2 installer
    installer=$(find_installer) || exit
    echo "Creating the environment of ${file#"$root"/} in $prefix" >&2
    rm -rf "$prefix"
    case $(basename "$installer") in
        micromamba) "$installer" create --yes --prefix "$prefix" --file "$file" ;;
        *) CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true CONDA_DEFAULT_CHANNELS=conda-forge \
            "$installer" env create --prefix "$prefix" --file "$file" ;;
    esac >&2 </dev/null || fail "$installer could not create the environment; its messages are above"
    # Written last, so that an interrupted install is started again.
    touch "$prefix/.complete"
}

ensure_environment() {
    prefix=$cache/env-$(sha256 "$root/environment.yml" | cut -c1-12)
    mkdir -p "$cache"
    (
        if command -v flock >/dev/null; then flock 9; fi
        [ -e "$prefix/.complete" ] || create_environment "$prefix" "$root/environment.yml"
    ) 9>"$cache/lock" || exit
}

# Runs a command at the top of the checkout, with the environment's tools.
in_environment() (
    cd "$root" || exit
    unset CFLAGS CXXFLAGS CPPFLAGS LDFLAGS LD_LIBRARY_PATH PYTHONPATH PYTHONHOME
    export CONDA_PREFIX=$prefix PATH=$prefix/bin:$PATH CXX=$prefix/bin/g++ PYTHONNOUSERSITE=1
    export PKG_CONFIG_PATH=$prefix/lib/pkgconfig:$prefix/share/pkgconfig
    export CCACHE_DIR=$cache/ccache CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
    "$@"
)

# build "TARGET..." [PRESET]
build() {
    local preset=${2:-release} targets
    read -ra targets <<<"$1"
    local stamp=$root/build/$preset/environment
    if [ "$(cat "$stamp" 2>/dev/null)" != "$prefix $root" ]; then
        in_environment cmake --preset "$preset" --fresh >&2 || exit 2
        echo "$prefix $root" >"$stamp"
    fi
    in_environment cmake --build --preset "$preset" --parallel "$(nproc)" --target "${targets[@]}" >&2 || exit 2
}
