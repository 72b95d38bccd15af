"""Kills, full disks and odd surroundings. tests/ui/fault_test.cpp has those that need the window."""

import itertools
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from program import PROGRAM, SAMPLES, edit, folder_contents, scalpel, write

SABOTEUR = {"LD_PRELOAD": str(Path(PROGRAM).parents[1] / "tests/libsaboteur.so")}
OFFSCREEN = {"QT_QPA_PLATFORM": "offscreen", "XDG_CONFIG_HOME": "config", "XDG_CACHE_HOME": "cache"}
STORAGE = {
    "inline": {},
    "external": {"save_as_external_data": True, "location": "model.onnx.data"},
    "per tensor": {"save_as_external_data": True, "all_tensors_to_one_file": False},
}


def save_model(path, seed, storage):
    model = write("g (float[300000] x) => (float[300000] y) { t = Add(x, a) y = Mul(t, b) }", "scratch.onnx")
    for name, values in zip("ab", np.random.default_rng(seed).random((2, 300_000), np.float32), strict=True):
        model.graph.initializer.append(numpy_helper.from_array(values, name))
    Path(path).parent.mkdir()
    onnx.save(model, path, **STORAGE[storage])


def meaning(path):
    model = onnx.load(path)
    onnx.checker.check_model(model, full_check=True)
    return list(model.graph.node), [numpy_helper.to_array(w).tobytes() for w in model.graph.initializer]


@pytest.mark.parametrize("fault", ["KILL_AT", "FULL_AT"])
@pytest.mark.parametrize(
    "source", ["work/model.onnx", "other/model.onnx"], ids=["over the source", "over another"]
)
@pytest.mark.parametrize("storage", STORAGE)
def test_a_save_leaves_the_old_model_or_the_new_one(storage, source, fault):
    save_model("start/model.onnx", 0, storage)
    save_model("other/model.onnx", 1, storage)
    # One save converts its weights, and the other copies them from file to file.
    command = [
        "edit",
        source,
        "-o",
        "work/model.onnx",
        *(["--fp-to-fp16"] if source.startswith("work") else []),
    ]

    def save(status, **env):
        shutil.rmtree("work", ignore_errors=True)
        shutil.copytree("start", "work")
        before = folder_contents()
        done = scalpel(*command, status=status, env=SABOTEUR | env)
        if done.returncode == 2:
            assert "the disk is full" in done.stderr
            assert folder_contents() == before
        return done.returncode, meaning("work/model.onnx")

    old, (_, new) = meaning("start/model.onnx"), save(0)
    assert old != new
    for point in itertools.count(1):
        status, found = save([0, 2, -signal.SIGKILL], **{fault: str(point)})
        assert found in (old, new)
        if status == 0:
            break
    assert found == new
    assert point > 5


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def is_running(process):
    status = Path(f"/proc/{process}/status")
    try:
        return "State:\tZ" not in status.read_text()
    except OSError:
        return False


@pytest.mark.parametrize("job", ["run", "import"])
def test_no_child_outlives_a_killed_program(job):
    write("""g (float x) => (float y) <bool yes = {1}> {
        y = Loop("", yes, x) <body = b (int64 i, bool c, float v) => (bool d, float w)
            { d = Identity(c) w = Neg(v) }> }""")
    Path("python").write_text("#!/bin/sh\nexec sleep 600\n")
    Path("python").chmod(0o755)
    Path("net.py").write_text("")
    importing = ["net.py", "-o", "out.onnx", "--trust-code", "--python", "./python"]
    command = [PROGRAM, job, *(["in.onnx"] if job == "run" else importing)]
    with subprocess.Popen(command, env={"TMPDIR": os.getcwd(), "PATH": os.defpath}) as program:
        tasks = Path(f"/proc/{program.pid}/task")
        children = wait_for(lambda: " ".join(path.read_text() for path in tasks.glob("*/children")).split())
        time.sleep(1)
        assert all(map(is_running, children))
        program.kill()
    wait_for(lambda: not any(map(is_running, children)))


def test_no_network_socket_is_opened():
    env = SABOTEUR | OFFSCREEN | {"SOCKET_LOG": str(Path("sockets").absolute())}
    model = SAMPLES / "speech.onnx"
    subprocess.run([sys.executable, "-c", "import socket; socket.socket().close()"], env=env, check=True)
    assert Path("sockets").read_text().split() == [str(socket.AF_INET.value)]
    Path("sockets").write_text("")
    scalpel(model, "--screenshot", "window.png", env=env)
    scalpel("edit", model, "-o", "out.onnx", "--simplify", "--verify", env=env)
    scalpel("check", model, env=env)
    scalpel("render", model, "-o", "graph.pdf", env=env)
    assert set(Path("sockets").read_text().split()) <= {str(socket.AF_UNIX.value)}


@pytest.fixture
def decimal_comma():
    """The C library's locale files, written out so that no locale needs to be installed."""
    folder = Path("locales/de_DE")
    folder.mkdir(parents=True)
    items = [
        b",\0",
        b".\0",
        b"\3\3\0\0",
        struct.pack("<I", ord(",")),
        struct.pack("<I", ord(".")),
        b"ANSI_X3.4-1968\0",
    ]
    offsets = itertools.accumulate(map(len, items[:-1]), initial=8 + 4 * len(items))
    (folder / "LC_NUMERIC").write_bytes(
        struct.pack("<8I", 0x20031114, len(items), *offsets) + b"".join(items)
    )
    env = {"LOCPATH": str(folder.parent.absolute()), "LC_NUMERIC": "de_DE"}
    script = "import locale; locale.setlocale(locale.LC_ALL, ''); print(locale.str(1.5))"
    assert subprocess.check_output([sys.executable, "-c", script], env=env, text=True) == "1,5\n"
    return env | OFFSCREEN


def test_a_decimal_comma_changes_nothing(decimal_comma):
    Path("in.onnxtxt").write_text("""<ir_version: 8, opset_import: ["": 17]>
        g (float[2] x) => (float[2] y) <float k = {1.5}> { m = Mul(x, k) y = LeakyRelu<alpha = 0.25>(m) }""")
    results = []
    for env in [OFFSCREEN, decimal_comma]:
        scalpel("edit", "in.onnxtxt", "-o", "out.onnxtxt", "--verify", "--rtol", "0.5", env=env)
        scalpel("render", "in.onnxtxt", "-o", "graph.svg", "--attributes", env=env)
        scalpel("in.onnxtxt", "--screenshot", "window.png", env=env)
        printed = scalpel("run", "in.onnxtxt", "--val-range", "[0.5,0.75]", env=env).stdout
        results.append(
            [printed, *(Path(name).read_bytes() for name in ["out.onnxtxt", "graph.svg", "window.png"])]
        )
    assert results[0] == results[1]
    assert b"1.5" in results[1][2]


@pytest.mark.parametrize("folder", ["my models", "модели 模型 ü", "100% [a] & 'b'"])
def test_odd_paths(folder):
    source, target = f"{folder}/{folder}.onnx", f"{folder}/to {folder}/out {folder}.onnx"
    edit("--save-external-data", source=SAMPLES / "classifier.onnx", target=source)
    edit("--simplify", "--verify", source=source, target=target)
    scalpel("testcase", target, "-o", f"{folder}/case")
    scalpel("run", f"{folder}/case")
    scalpel(target, "--screenshot", f"{folder}/{folder}.png", env=OFFSCREEN)
    scalpel("render", target, "-o", f"{folder}/{folder}.svg")
    assert {path.suffix for path in Path(folder).glob("*.*")} == {".onnx", ".data", ".png", ".svg"}
