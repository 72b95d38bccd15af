import os
import resource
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


def test_a_link_whose_data_lies_beside_its_target():
    make_source()
    Path("link.onnx").symlink_to("a/m.onnx")
    target = {path: path.read_bytes() for path in Path("a").iterdir()}
    _, messages = edit(source="link.onnx", target="link.onnx")
    assert "beside the link's target" in messages
    assert {path: path.read_bytes() for path in Path("a").iterdir()} == target
    shutil.rmtree("a")
    assert_works("link.onnx")


def test_a_model_without_weights_replaces_neither_a_link_nor_a_whole_model():
    make_source()
    make_source("b/m.onnx")
    Path("a/m.onnx.data").unlink()
    Path("link.onnx").symlink_to("a/m.onnx")
    assert "is missing" in refusal("edit", "link.onnx", "-o", "link.onnx")
    assert "is missing" in refusal("edit", "a/m.onnx", "-o", "b/m.onnx")
    assert "were not saved" in scalpel("edit", "a/m.onnx", "-o", "a/m.onnx").stderr


@pytest.mark.parametrize("flag", ["--save-external-data", "--no-save-all-tensors-to-one-file"])
@pytest.mark.parametrize(
    ("model", "data", "want"), [(0o600, 0o644, 0o600), (0o644, 0o640, 0o640), (0o664, 0o664, 0o664)]
)
def test_new_data_is_as_private_as_what_it_replaces(flag, model, data, want):
    make_source()
    os.chmod("a/m.onnx", model)
    os.chmod("a/m.onnx.data", data)
    scalpel("edit", "a/m.onnx", "-o", "a/m.onnx", flag, umask=0o022)
    assert not Path("a/m.onnx.data").exists()
    assert Path("a/m.onnx").stat().st_mode & 0o777 == model
    assert {path.stat().st_mode & 0o777 for path in Path("a").glob("*.data")} == {want}
    assert_works("a/m.onnx")


@pytest.mark.skipif(os.geteuid() != 0, reason="only the superuser can give a file away")
def test_a_model_and_its_new_data_keep_the_owner_and_group():
    make_source()
    os.chown("a/m.onnx", 1234, 5678)
    scalpel("edit", "a/m.onnx", "-o", "a/m.onnx", "--save-external-data")
    assert {(path.stat().st_uid, path.stat().st_gid) for path in Path("a").iterdir()} == {(1234, 5678)}


def test_more_data_files_than_may_be_open():
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))

    count = 1500
    weights = ", ".join(f"float[2] w{i} = {{{i}, 1}}" for i in range(count))
    names = ", ".join(f"w{i}" for i in range(count))
    write(f"g (float[2] x) => (float[?] y) <{weights}> {{ y = Concat<axis = 0>(x, {names}) }}")
    apart = ("--no-save-all-tensors-to-one-file", "--external-data-size-threshold", "1")
    scalpel("edit", "in.onnx", "-o", "a/m.onnx", *apart, preexec_fn=limit)
    assert "is unchanged" in scalpel("edit", "a/m.onnx", "-o", "a/m.onnx", preexec_fn=limit).stderr
    scalpel("edit", "a/m.onnx", "-o", "a/m.onnx", "--verify", *apart, preexec_fn=limit)
    assert len(os.listdir("a")) == count + 1
    x = np.zeros(2, "f")
    np.testing.assert_array_equal(run("a/m.onnx", x=x)["y"], run("in.onnx", x=x)["y"])


FILL = "s = Shape(x) y = ConstantOfShape<value: tensor = @v>(s)"
ATTRIBUTE_TENSORS = {
    "ConstantOfShape": "{ s = Shape(x) y = ConstantOfShape<value = float[1] {3}>(s) }",
    "LabelEncoder": """{ y = ai.onnx.ml.LabelEncoder<keys_tensor = float[2] {1, 2},
        values_tensor = float[2] {3, 3}, default_tensor = float[1] {0}>(x) }""",
    "TreeEnsemble": """{ y = ai.onnx.ml.TreeEnsemble<n_targets = 1, tree_roots = [0], nodes_featureids = [0],
        nodes_modes = uint8[1] {0}, nodes_splits = float[1] {5}, nodes_truenodeids = [0],
        nodes_trueleafs = [1], nodes_falsenodeids = [1], nodes_falseleafs = [1], leaf_targetids = [0, 0],
        leaf_weights = float[2] {3, 4}>(x) }""",
    "call": f"""{{ y = l.F<v = float[1] {{3}}>(x) }}
        <domain: "l", opset_import: ["" : 21]> F <v> (x) => (y) {{ {FILL} }}""",
    "default": f"""{{ y = l.F(x) }}
        <domain: "l", opset_import: ["" : 21]> F <v: tensor = float[1] {{3}}> (x) => (y) {{ {FILL} }}""",
}


def write_with_attribute(kind):
    return write(f"""<ir_version: 10, opset_import: ["" : 21, "ai.onnx.ml" : 5, "l" : 1]>
                     g (float[N,1] x) => (float[N,1] y) {ATTRIBUTE_TENSORS[kind]}""")


@pytest.mark.parametrize("kind", ATTRIBUTE_TENSORS)
def test_tensors_in_attributes_stay_inline(kind):
    write_with_attribute(kind)
    edit("--external-data-size-threshold", "0")
    assert sorted(os.listdir()) == ["in.onnx", "out.onnx"]
    assert run("out.onnx", x=np.float32([[1], [2]]))["y"].tolist() == [[3], [3]]


def test_an_attribute_that_was_external_is_told_and_can_be_moved():
    model = write_with_attribute("ConstantOfShape")
    model.graph.node[1].attribute[0].t.CopyFrom(numpy_helper.from_array(np.float32([3]), "v"))
    onnx.save(model, "in.onnx", save_as_external_data=True, size_threshold=0, convert_attribute=True)
    assert "a tensor in an attribute" in scalpel("edit", "in.onnx", "-o", "in.onnx").stderr
    assert "a tensor in an attribute" not in edit("--save-external-data")[1]
    assert run("out.onnx", x=np.float32([[1]]))["y"].tolist() == [[3]]


def test_weight_size_needs_no_data():
    make_source()
    Path("a/m.onnx.data").unlink()
    size = sum(numpy_helper.to_array(t).nbytes for t in onnx.load(ORIGINAL).graph.initializer)
    assert ask("info", "a/m.onnx")["weight_bytes"] == size
