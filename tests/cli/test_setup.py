"""The scripts' set-up, with stand-ins for the installers and a release server on this machine."""

import hashlib
import shutil
import subprocess
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from program import ROOT

INSTALLER = b"""#!/bin/sh
echo "$@" >> "$HOME/calls"
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2"
"""
TOOLS = "bash dirname basename mkdir sha256sum cut uname curl wget chmod mv rm touch flock"


@pytest.fixture
def set_up(tmp_path):
    Path("bin").mkdir()
    for tool in filter(shutil.which, TOOLS.split()):
        Path("bin", tool).symlink_to(shutil.which(tool))
    Path("checkout/packaging").mkdir(parents=True)
    shutil.copy(ROOT / "packaging/environment.sh", "checkout/packaging")
    Path("checkout/environment.yml").write_text("first")

    def call(**env):
        script = (
            "set -euo pipefail; source checkout/packaging/environment.sh; ensure_environment; echo $prefix"
        )
        env = {"PATH": str(tmp_path / "bin"), "HOME": str(tmp_path), **env}
        return subprocess.run(["bash", "-c", script], env=env, capture_output=True, text=True, check=False)

    return call


@pytest.fixture
def releases(tmp_path):
    Path("releases/2.9.0-0").mkdir(parents=True)
    Path("releases/2.9.0-0/micromamba-linux-64").write_bytes(INSTALLER)
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "releases")
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def calls():
    return Path("calls").read_text().splitlines()


@pytest.mark.parametrize(
    ("installer", "verb"), [("micromamba", "create"), ("mamba", "env create"), ("conda", "env create")]
)
def test_one_environment_for_each_version_of_the_file(set_up, installer, verb):
    Path("bin", installer).write_bytes(INSTALLER)
    Path("bin", installer).chmod(0o755)
    first = set_up().stdout
    assert "/.cache/onnx-scalpel/env-" in first
    assert set_up().stdout == first
    Path("checkout/environment.yml").write_text("second")
    assert set_up().stdout != first
    assert [call.startswith(verb) for call in calls()] == [True, True]


def test_micromamba_is_fetched_when_there_is_no_installer(set_up, releases):
    done = set_up(
        SCALPEL_MICROMAMBA_RELEASES=releases, SCALPEL_MICROMAMBA_SHA256=hashlib.sha256(INSTALLER).hexdigest()
    )
    assert done.returncode == 0, done.stderr
    assert len(calls()) == 1


@pytest.mark.parametrize(("path", "message"), [("", "wrong checksum"), ("/absent", "cannot download")])
def test_a_bad_download_is_never_run(set_up, releases, path, message):
    done = set_up(SCALPEL_MICROMAMBA_RELEASES=releases + path)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert not Path("calls").exists()
