import os
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from program import SAMPLES, ask, edit, folder_contents, refusal, run, scalpel, write

ORIGINAL = SAMPLES / "classifier.onnx"
IMAGE = np.linspace(-1, 1, 3 * 32 * 32, dtype="f").reshape(1, 3, 32, 32)


def make_source(path="a/m.onnx", location="m.onnx.data", **options):
    Path(path).parent.mkdir(exist_ok=True)
    onnx.save(
        onnx.load(ORIGINAL),
        path,
        save_as_external_data=True,
        location=location,
        size_threshold=400,
        **options,
    )


def relocate(path, location):
    model = onnx.load(path, load_external_data=False)
    for tensor in model.graph.initializer:
        if tensor.external_data:
            tensor.external_data[0].value = location
    Path(path).write_bytes(model.SerializeToString())


def assert_works(path):
    onnx.checker.check_model(path, full_check=True)
    np.testing.assert_array_equal(
        run(path, image=IMAGE)["probabilities"], run(ORIGINAL, image=IMAGE)["probabilities"]
    )


def external_names(path):
    return [t.name for t in onnx.load(path, load_external_data=False).graph.initializer if t.external_data]


def test_data_comes_along_to_a_new_folder():
    make_source()
    edit(source="a/m.onnx", target="b/c/n.onnx")
    assert external_names("b/c/n.onnx") == external_names("a/m.onnx")
    shutil.rmtree("a")
    assert_works("b/c/n.onnx")


def test_a_save_in_place_leaves_the_data_file_alone():
    make_source()
    before = Path("a/m.onnx.data").stat()
    edit("--add-outputs", "stem", source="a/m.onnx", target="a/m.onnx")
    after = Path("a/m.onnx.data").stat()
    assert (after.st_ino, after.st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    assert_works("a/m.onnx")


@pytest.mark.parametrize("flags", [[], ["--save-external-data", "n.onnx.data"]])
def test_a_new_name_never_touches_the_sources_data(flags):
    make_source(location="n.onnx.data")
    before = folder_contents()
    _, messages = edit(*flags, source="a/m.onnx", target="a/n.onnx")
    assert "so the data file is 'n.onnx.1.data'" in messages
    assert before.items() <= folder_contents().items()
    assert_works("a/n.onnx")


def test_the_sources_data_outlives_a_save_over_the_model_it_is_named_after():
    make_source()
    shutil.copy("a/m.onnx", "copy.onnx")
    edit("--inline-data", "--external-data-dir", "a", source="copy.onnx", target="a/m.onnx")
    assert Path("a/m.onnx.data").exists()
    assert "holds the weights" in refusal(
        "edit", "copy.onnx", "-o", "a/m.onnx.data", "--external-data-dir", "a"
    )


def test_old_data_goes_only_when_no_model_reads_it():
    make_source()
    shutil.copy("a/m.onnx", "a/twin.onnx")
    edit("--save-external-data", source="a/m.onnx", target="a/m.onnx")
    assert_works("a/twin.onnx")
    edit("--inline-data", source="a/m.onnx", target="a/m.onnx")
    assert sorted(os.listdir("a")) == ["m.onnx", "m.onnx.data", "twin.onnx"]
    assert_works("a/m.onnx")


def test_threshold_and_one_file_for_each_tensor():
    edit("--external-data-size-threshold", "2K", source=ORIGINAL)
    assert external_names("out.onnx") == ["inner_weight", "outer_weight"]
    make_source(all_tensors_to_one_file=False)
    edit(source="a/m.onnx", target="b/n.onnx")
    assert len(os.listdir("b")) == len(os.listdir("a")) == 4
    assert_works("b/n.onnx")


def test_names_do_not_choose_files_and_shapes_stay_inline():
    write("""g (float[4] x) => (float[2,2] y)
             <float[4] "../w" = {1,2,3,4}, float[4] "..:w" = {5,6,7,8}, int64[2] s = {2,2}>
             { a = Add(x, "../w") b = Mul(a, "..:w") y = Reshape(b, s) }""")
    edit("--no-save-all-tensors-to-one-file", "--external-data-size-threshold", "0", target="b/n.onnx")
    assert sorted(os.listdir()) == ["b", "in.onnx"]
    assert external_names("b/n.onnx") == ["../w", "..:w"]
    assert run("b/n.onnx", x=np.zeros(4, "f"))["y"].tolist() == [[5, 12], [21, 32]]


def test_the_sizes_of_a_long_split_stay_inline():
    parts = ", ".join(f"p{i}" for i in range(200))
    write(f"""g (float[200] x) => (float[1] p7) <int64[200] sizes = {{{", ".join("1" * 200)}}}>
              {{ {parts} = Split(x, sizes) }}""")
    edit("--save-external-data")
    assert run("out.onnx", x=np.arange(200, dtype="f"))["p7"] == [7]


def test_sparse_indices_stay_inline():
    model = write("g (float[20000] x) => (float[20000] y) { w = Constant() y = Add(x, w) }")
    parts = numpy_helper.from_array(np.ones(10000, "f")), numpy_helper.from_array(np.arange(10000))
    sparse = onnx.helper.make_sparse_tensor(*parts, [20000])
    model.graph.node[0].attribute.append(onnx.helper.make_attribute("sparse_value", sparse))
    onnx.save(model, "in.onnx")
    assert "checker" not in edit("--save-external-data")[1]


def test_weights_in_constants_subgraphs_and_functions():
    write("""<ir_version: 8, opset_import: ["" : 17, "l" : 1]>
        g (bool c) => (float[2] y) {
            t = If(c) <then_branch = p () => (float[2] r) <float[2] w = {1, 2}> { r = Neg(w) },
                       else_branch = q () => (float[2] r) { r = Constant<value = float[2] {3, 4}>() }>
            y = l.Shift(t) }
        <domain: "l", opset_import: ["" : 17]> Shift (a) => (b)
            { k = Constant<value = float[2] {10, 20}>() b = Add(a, k) }""")
    scalpel("edit", "in.onnx", "-o", "b/n.onnx", "--external-data-size-threshold", "1")
    assert Path("b/n.onnx").read_bytes().count(b"n.onnx.data") == 3
    edit("--inline-data", source="b/n.onnx")
    assert [run("out.onnx", c=c)["y"].tolist() for c in (True, False)] == [[9, 18], [13, 24]]


def test_missing_data_opens_but_is_never_pretended():
    make_source()
    Path("store").mkdir()
    shutil.move("a/m.onnx.data", "store")
    assert "is missing" in scalpel("info", "a/m.onnx").stderr
    assert "is missing" in refusal("edit", "a/m.onnx", "-o", "b/n.onnx")
    refusal("edit", "a/m.onnx", "-o", "n.onnx", "--ignore-external-data", "--inline-data")

    assert "were not saved" in scalpel("edit", "a/m.onnx", "-o", "b/n.onnx", "--ignore-external-data").stderr
    assert folder_contents()[Path("b/n.onnx")] == Path("a/m.onnx").read_bytes()
    edit("--external-data-dir", "store", source="a/m.onnx")
    assert_works("out.onnx")


def test_short_data_and_lfs_pointers_are_named():
    make_source()
    os.truncate("a/m.onnx.data", 3000)
    assert "is truncated" in refusal("edit", "a/m.onnx", "-o", "n.onnx")
    Path("a/m.onnx.data").write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "Git LFS pointer" in refusal("edit", "a/m.onnx", "-o", "n.onnx")


@pytest.mark.parametrize("way", ["relative", "absolute", "link"])
def test_data_outside_the_folder_needs_the_users_word(way):
    make_source()
    Path("store").mkdir()
    shutil.move("a/m.onnx.data", "store/w.bin")
    if way == "link":
        Path("a/m.onnx.data").symlink_to("../store/w.bin")
    else:
        relocate("a/m.onnx", "../store/w.bin" if way == "relative" else str(Path("store/w.bin").resolve()))
    assert "outside the model's folder" in refusal("edit", "a/m.onnx", "-o", "out.onnx")
    edit("--external-data-dir", "store", source="a/m.onnx")
    assert_works("out.onnx")


def test_a_hugging_face_cache():
    make_source("blobs/m.onnx", "model.onnx_data")
    Path("snapshots/main").mkdir(parents=True)
    for blob, name, digest in (("m.onnx", "model.onnx", "1f"), ("model.onnx_data", "model.onnx_data", "2e")):
        Path("blobs", blob).rename(f"blobs/{digest}")
        Path("snapshots/main", name).symlink_to(f"../../blobs/{digest}")
    blobs = {path: path.read_bytes() for path in Path("blobs").iterdir()}
    for target in ("out.onnx", "snapshots/main/model.onnx"):
        edit(source="snapshots/main/model.onnx", target=target)
        assert_works(target)
    assert {path: path.read_bytes() for path in Path("blobs").iterdir()} == blobs


def test_weight_size_needs_no_data():
    make_source()
    Path("a/m.onnx.data").unlink()
    size = sum(numpy_helper.to_array(t).nbytes for t in onnx.load(ORIGINAL).graph.initializer)
    assert ask("info", "a/m.onnx")["weight_bytes"] == size
