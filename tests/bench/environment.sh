# Sourced by the commands of this folder.
source "$(dirname "${BASH_SOURCE[0]}")/../../packaging/environment.sh"

here=$root/tests/bench
exporters=$cache/exporters-$(sha256 "$here/environment.yml" | cut -c1-12)
export PYTHONDONTWRITEBYTECODE=1

ensure_exporters() {
    [ -e "$exporters/.complete" ] || create_environment "$exporters" "$here/environment.yml"
}
