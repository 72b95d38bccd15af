"""What each release offered still works, and what users stored with it still opens. See tests/releases."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from program import PROGRAM, ROOT, ask, edit, run, scalpel

sys.path.append(str(ROOT / "tests/releases"))
import observe

RELEASES = {path.parent: json.loads(path.read_text()) for path in ROOT.glob("tests/releases/*/observed.json")}
assert RELEASES


def each(list_items):
    """Runs the test for each item of each release, in a copy of that release's folder."""
    cases = [
        pytest.param(folder, item, id=f"{folder.name} {item}")
        for folder in sorted(RELEASES)
        for item in list_items(folder)
    ]
    assert cases
    return pytest.mark.parametrize(("release", "item"), cases, indirect=["release"])


def each_file(pattern):
    return each(lambda folder: sorted(path.name for path in folder.glob(pattern)))


@pytest.fixture
def release(request, in_scratch_folder):
    shutil.copytree(request.param, ".", dirs_exist_ok=True)
    return RELEASES[request.param]


def feed_for(path):
    """Integers are 3, which is above the stored bounds."""
    feed = {}
    for entry in ask("info", path)["inputs"]:
        shape = [size if isinstance(size, int) else 3 for size in entry["shape"]]
        is_float = entry["dtype"].startswith("float")
        values = np.random.default_rng(0).uniform(-1, 1, shape) if is_float else np.full(shape, 3)
        feed[entry["name"]] = values.astype(entry["dtype"])
    return feed


def assert_same_results(got_path, want_path):
    feed = feed_for(want_path)
    got, want = run(got_path, **feed), run(want_path, **feed)
    assert list(got) == list(want)
    for name, values in want.items():
        tolerance = 1e-2 if values.dtype == np.float16 else 1e-5
        np.testing.assert_allclose(got[name], values, rtol=tolerance, atol=tolerance, strict=True)


def outside_of(path):
    info = ask("info", path)
    model = onnx.load(path)
    keys = ["inputs", "outputs", "opsets", "metadata", "producer", "producer_version"]
    return [info[key] for key in keys], model.doc_string, model.graph.name


@each(lambda folder: RELEASES[folder]["flags"])
def test_a_command_keeps_its_flags(release, item):
    assert set(release["flags"][item]) <= set(observe.flags(PROGRAM, item))


@each(lambda folder: RELEASES[folder]["calls"])
def test_a_call_keeps_its_status_files_and_json_keys(release, item):
    then, now = release["calls"][item], observe.behaviour(PROGRAM, item)
    assert now["status"] == then["status"]
    assert set(then["files"]) <= set(now["files"])
    without_types = {key.partition(": ")[0] for key in now["keys"]}
    assert set(then["keys"]) <= set(now["keys"]) | without_types


@each_file("*.onnx")
def test_a_model_opens_whole(release, item):
    scalpel("edit", item, "-o", f"again/{item}")
    for path in Path().glob(f"{item}*"):
        assert Path("again", path).read_bytes() == path.read_bytes()


@each_file("*.recipe.json")
def test_a_recipe_gives_what_it_gave(release, item):
    recipe = json.loads(Path(item).read_text())
    edit("--recipe", item, source=recipe["source"])
    made = item.replace(".recipe.json", ".onnx")
    assert outside_of("out.onnx") == outside_of(made)
    assert_same_results("out.onnx", made)
    # The bytes may change as passes improve, but no step or key may lose its effect.
    assert set(release["heeded_keys"][item]) <= set(observe.heeded_keys(PROGRAM, recipe))


@each_file("*.bounded.onnx")
def test_a_bound_is_found_changed_and_removed(release, item):
    sizes = ask("bounds", item)
    assert [(entry["tensor"], entry["bound"]) for entry in sizes["bounded"]] == [("n", 2)]
    assert not sizes["unbounded"]
    edit("--set-unbounded-dds-upper-bound", "n:1", source=item)
    assert [entry["bound"] for entry in ask("bounds", "out.onnx")["bounded"]] == [1]
    edit("--remove-bounds", "n", source=item)
    assert_same_results("out.onnx", item.replace(".bounded", ""))


@each_file("table.json")
def test_a_target_table_refuses_what_it_refused(release, item):
    assert observe.problems(PROGRAM, "table.onnx", item) == release["table_problems"]
