#!/usr/bin/env bash
# Installs the wheel in a fresh environment outside the checkout, beside PyPI's onnx and onnxruntime, and runs the
# tests of the Python package there. Arguments go to pytest.
set -euo pipefail
source "$(dirname "$(readlink -f "$0")")/../../packaging/environment.sh"

ensure_environment
wheel=$("$root/packaging/wheel")
largest_on_pypi=100000000
[ "$(stat --format %s "$wheel")" -lt $largest_on_pypi ] || fail "the wheel is too large for PyPI"
scratch=$(mktemp --directory)
trap 'rm -rf "$scratch"' EXIT
in_environment python -m venv "$scratch/venv"
"$scratch/venv/bin/pip" install --quiet "$wheel" onnx onnxruntime pytest
cp "$root/tests/cli/test_python.py" "$root/tests/cli/conftest.py" "$scratch"
cd "$scratch"
env -i HOME="$scratch" PATH="$scratch/venv/bin:/usr/bin:/bin" onnx-scalpel --version
env -i HOME="$scratch" PATH="$scratch/venv/bin:/usr/bin:/bin" python -m pytest -q test_python.py "$@"
