"""The steps that go before a model's inputs and after its outputs, against NumPy and Pillow."""

import numpy as np
import onnx
import pytest
import references
from PIL import Image, ImageOps
from program import ask, edit, operators, refusal, run, scalpel, write

RANDOM = np.random.default_rng(0)
MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
NORMALISING = ["--mean", *MEAN, "--std", *STD]
OPSETS = [9, 11, 13, 18, 21]


def passing(shape, opset=17, element="float"):
    write(f"g ({element}{shape} x) => ({element}{shape} y) {{ y = Identity(x) }}", opset=opset)


def images(*shape):
    return RANDOM.integers(0, 256, shape, np.uint8)


def refused(*flags):
    return refusal("edit", "in.onnx", "-o", "out.onnx", *flags)


def types(side="inputs"):
    return {end["name"]: end["type"] for end in ask("info", "out.onnx")[side]}


@pytest.mark.parametrize("opset", OPSETS)
@pytest.mark.parametrize(("shape", "order"), [("[N,3,5,7]", (0, 3, 1, 2)), ("[N,5,7,3]", (0, 1, 2, 3))])
@pytest.mark.parametrize("bgr", [False, True])
def test_an_image_is_normalised(opset, shape, order, bgr):
    passing(shape, opset)
    model, _ = edit("--image-input", "x", *NORMALISING, *["--bgr"] * bgr)
    assert types() == {"x": "uint8[N,5,7,3]"}
    assert model.opset_import[0].version == opset
    given = images(2, 5, 7, 3)
    want = ((given[..., :: -1 if bgr else 1] / 255 - MEAN) / STD).transpose(order)
    np.testing.assert_allclose(run("out.onnx", x=given)["y"], want, atol=1e-5)


def test_a_grey_image_reaches_a_half_model():
    passing("[1,1,H,W]", element="float16")
    edit("--image-input", "x")
    given = images(1, 4, 6, 1)
    np.testing.assert_allclose(run("out.onnx", x=given)["y"][:, 0], given[..., 0] / 255, atol=1e-3)


def test_a_mean_may_be_pasted_from_python():
    passing("[1,3,5,5]")
    pasted, _ = edit("--image-input", "x", "--mean", str(MEAN), "--std", str(tuple(STD)))
    assert pasted == edit("--image-input", "x", *NORMALISING)[0]


def by_pillow(image, size):
    """As floats, so that nothing is rounded."""
    planes = [Image.fromarray(plane.astype("f")) for plane in image.transpose(2, 0, 1)]
    return np.stack([plane.resize(size[::-1], Image.BILINEAR) for plane in planes])


@pytest.mark.parametrize("opset", OPSETS)
@pytest.mark.parametrize(
    ("size", "flags"), [((9, 20), []), ((50, 71), ["--antialias"]), ((11, 90), ["--antialias"])]
)
def test_stretching_is_pillows(opset, size, flags):
    passing("[N,3,24,32]", opset)
    edit("--image-input", "x", "--resize", "stretch", *flags)
    given = images(2, *size, 3)
    want = np.stack([by_pillow(image, (24, 32)) for image in given]) / 255
    np.testing.assert_allclose(run("out.onnx", x=given)["y"], want, atol=1e-4)


@pytest.mark.parametrize("opset", OPSETS)
@pytest.mark.parametrize("size", [(10, 21), (20, 9), (24, 32), (12, 16)])
def test_a_letterbox_keeps_the_proportions(opset, size):
    passing("[N,3,H,W]", opset)
    edit("--image-input", "x", "--resize", "letterbox", "--resize-to", "24x32")
    assert types("outputs") == {"y": "float32[N,3,24,32]"}
    given = images(2, *size, 3)
    width, height = ImageOps.contain(Image.fromarray(given[0]), (32, 24)).size
    top, left = (24 - height) // 2, (32 - width) // 2
    want = np.full((2, 3, 24, 32), 114.0)
    want[:, :, top : top + height, left : left + width] = [
        by_pillow(image, (height, width)) for image in given
    ]
    np.testing.assert_allclose(run("out.onnx", x=given)["y"], want / 255, atol=1e-4)


def test_a_letterbox_keeps_a_line_of_a_very_thin_image():
    passing("[1,8,8,3]")
    edit("--image-input", "x", "--resize", "letterbox", "--letterbox-fill", "0")
    rows = run("out.onnx", x=np.full((1, 1, 99, 3), 255, np.uint8))["y"][0, :, 0, 0]
    assert rows.tolist() == [0, 0, 0, 1, 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("shape", "flags", "cause"),
    [
        ("[N,784]", ["--image-input", "x"], "four dimensions"),
        ("[N,3,3,3]", ["--image-input", "x"], "Give the model's layout"),
        ("[N,3,8,8]", ["--image-input", "y"], "Its inputs are 'x'"),
        ("[N,3,8,8]", ["--image-input", "x", "--mean", "1", "2"], "has 2 values, and the image has 3"),
        ("[N,3,8,8]", ["--image-input", "x", "--std", "0"], "above 0"),
        ("[N,1,8,8]", ["--image-input", "x", "--bgr"], "three channels"),
        ("[N,3,H,W]", ["--image-input", "x", "--resize", "stretch"], "give the size"),
        ("[N,3,8,8]", ["--image-input", "x", "--resize", "stretch", "--resize-to", "9"], "8×8, not of 9×9"),
        ("[N,4]", ["--append-topk", "y:5"], "fewer than 5"),
        ("[N,4]", ["--append-topk", "y"], "OUTPUT:5"),
        ("[N,4]", ["--append-softmax", "y", "--softmax-axis", "2"], "no axis 2"),
        ("[N,4]", ["--append-pooling", "y"], "[batch,tokens,features]"),
        ("[N,4,50]", ["--append-nms", "y"], "no room"),
        ("[N,F,A]", ["--append-nms", "y"], "Give the layout"),
        ("[N,6,50]", ["--append-nms", "y", "--nms-iou", "45"], "from 0 to 1"),
        ("[N,4]", ["--io-layout", "x:NCHW:NHWC"], "4 dimensions"),
        ("[N,4]", ["--io-layout", "x:NC:CC"], "same letters"),
        ("[N,4]", ["--io-type", "x"], "NAME:int32"),
    ],
)
def test_what_does_not_fit_is_refused(shape, flags, cause):
    passing(shape)
    assert cause in refused(*flags)


def test_a_new_type_needs_no_cast_where_the_readers_take_it():
    write("""g (int64[N,3] ids, int64[N,3] mask, int64[N,3] sum) =>
        (float[N,3,1] y, int64[N,3] z, int64[N,3] w)
        <float[4,1] table = {5, 6, 7, 8}, int64[1] axes = {2}, int64[N,3,1] deep, int64 big = {3000000000}> {
            found = Gather(table, ids)  deep = Unsqueeze(mask, axes)  weight = Cast<to = 1>(deep)
            y = Mul(found, weight)  z = Mul(sum, big)  w = Identity(sum) }""")
    edit("--io-type", "ids:int32", "mask:int32", "sum:int32")
    assert set(types().values()) == {"int32[N,3]"}
    assert operators()["Cast"] == 2
    feed = {"ids": [[3, 0, 1]], "mask": [[1, 1, 0]], "sum": [[1, 2, 3]]}
    np.testing.assert_equal(
        run("out.onnx", **{k: np.int32(v) for k, v in feed.items()}), run("in.onnx", **feed)
    )


def test_an_output_changes_its_type_and_keeps_its_name():
    write("""g (float16[2] x) => (float[2] a, int64 b, float[2] c, int64[2] d) {
        a = Cast<to = 1>(x)  c = Cast<to = 1>(x)  b = ArgMax<keepdims = 0>(c)  d = Cast<to = 7>(x) }""")
    edit("--io-type", "a:float16", "b:int32", "c:float64", "d:float32")
    got = run("out.onnx", x=np.float16([1.5, 2.5]))
    assert {name: (value.dtype.name, value.tolist()) for name, value in got.items()} == {
        "a": ("float16", [1.5, 2.5]),
        "b": ("int32", 1),
        "c": ("float64", [1.5, 2.5]),
        "d": ("float32", [1, 2]),
    }


def test_a_new_layout_undoes_the_models_own_transpose():
    write("""g (float[N,5,7,3] "x:0") => (float[N,3,5,7] y, float[N,5,7,3] z) {
        t = Transpose<perm = [0, 3, 1, 2]>("x:0")  y = Neg(t)  z = Abs("x:0") }""")
    edit("--io-layout", "x:0:NHWC:NCHW", "y:NCHW:NHWC")
    assert (types(), operators()["Transpose"]) == ({"x:0": "float32[N,3,5,7]"}, 2)
    given = RANDOM.normal(size=(2, 5, 7, 3)).astype("f")
    np.testing.assert_equal(
        run("out.onnx", **{"x:0": given.transpose(0, 3, 1, 2)}), {"y": -given, "z": abs(given)}
    )


@pytest.mark.parametrize("opset", OPSETS)
@pytest.mark.parametrize("axis", [-1, 1])
def test_softmax_and_top_k(opset, axis):
    passing("[N,6,4]", opset)
    edit("--append-softmax", "y", "--softmax-axis", axis, "--append-topk", "y:3", "--topk-axis", axis)
    given = RANDOM.normal(size=(2, 6, 4)).astype("f")
    values, indices = references.top_k(references.softmax(given, axis), 3, axis)
    got = run("out.onnx", x=given)
    assert list(got) == ["y_values", "y_indices"]
    np.testing.assert_allclose(got["y_values"], values, atol=1e-6)
    np.testing.assert_equal(got["y_indices"], indices)


def test_the_readers_of_an_output_keep_its_old_values():
    write("g (float[2] x) => (float[2] y, float[2] z) { y = Neg(x) z = Abs(y) }")
    edit("--append-softmax", "y")
    got = run("out.onnx", x=np.float32([3, 3]))
    assert (got["y"].tolist(), got["z"].tolist()) == ([0.5, 0.5], [3, 3])


@pytest.mark.parametrize("opset", OPSETS)
@pytest.mark.parametrize("flags", [[], ["--no-normalize"], ["--pooling-mask", "none"]])
def test_pooling_counts_the_tokens_of_the_mask(opset, flags):
    write(
        "g (float[N,T,4] x, int64[N,T] attention_mask) => (float[N,T,4] y) { y = Identity(x) }", opset=opset
    )
    edit("--append-pooling", "y", *flags)
    given, mask = RANDOM.normal(size=(3, 3, 4)).astype("f"), np.array([[1, 1, 1], [1, 0, 0], [0, 0, 0]])
    want = references.embedding(given, mask**0 if "none" in flags else mask, "--no-normalize" not in flags)
    np.testing.assert_allclose(run("out.onnx", x=given, attention_mask=mask)["embedding"], want, atol=1e-6)


def crowded_head(anchors=60, classes=3):
    """The second image has no detection."""
    places = [RANDOM.uniform(20, 40, (3, 2, anchors)), RANDOM.uniform(10, 30, (3, 2, anchors))]
    head = np.concatenate([*places, RANDOM.uniform(0, 1, (3, classes, anchors)) ** 4], 1).astype("f")
    head[1, 4:] /= 9
    return head


def assert_detections(got, want):
    assert list(got) == list(want)
    for name in want:
        np.testing.assert_allclose(got[name], want[name], atol=1e-5, strict=True)


@pytest.mark.parametrize("opset", OPSETS)
@pytest.mark.parametrize(("most", "agnostic"), [(300, False), (4, False), (20, True)])
def test_suppression_pads_each_image_of_a_batch(opset, most, agnostic):
    passing("[N,7,A]", opset)
    edit("--append-nms", "y", "--nms-max-detections", most, *["--nms-agnostic"] * agnostic)
    assert types("outputs")["boxes"] == f"float32[N,{most},4]"
    head = crowded_head()
    want = references.detections(head, most, agnostic=agnostic)
    assert [count > 0 for count in want["num_detections"].ravel()] == [True, False, True]
    assert_detections(run("out.onnx", x=head), want)
    assert_detections(run("out.onnx", x=head[[1, 1]]), references.detections(head[[1, 1]], most))


def test_suppression_reads_other_heads():
    passing("[N,60,10]")
    flags = [
        "--nms-objectness",
        "--nms-corners",
        "--nms-classes",
        "3",
        "--nms-score",
        "0.1",
        "--nms-iou",
        "0.6",
    ]
    edit("--append-nms", "y", *flags)
    head = crowded_head()
    centre, size, scores = head[:, :2], head[:, 2:4], head[:, 4:]
    parts = [
        centre - size / 2,
        centre + size / 2,
        np.full((3, 1, 60), 0.5),
        scores * 2,
        np.full((3, 2, 60), 9),
    ]
    given = np.concatenate(parts, 1).transpose(0, 2, 1).astype("f")
    assert_detections(run("out.onnx", x=given), references.detections(head, score=0.1, iou=0.6))


def test_the_plugin_gets_corners_and_one_score_for_each_anchor():
    passing("[N,7,60]")
    scalpel(
        "edit", "in.onnx", "-o", "out.onnx", "--append-nms", "y", "--nms-plugin", "--nms-max-detections", 9
    )
    onnx.checker.check_model("out.onnx", full_check=True)
    plugin = onnx.load("out.onnx").graph.node[-1]
    attributes = {item.name: onnx.helper.get_attribute_value(item) for item in plugin.attribute}
    assert (plugin.op_type, attributes["box_coding"], attributes["max_output_boxes"]) == (
        "EfficientNMS_TRT",
        0,
        9,
    )
    assert list(types("outputs").values()) == ["int32[N,1]", "float32[N,9,4]", "float32[N,9]", "int32[N,9]"]
    scalpel("extract", "out.onnx", "-o", "before.onnx", "--outputs", *plugin.input)
    head = crowded_head()
    boxes, scores = run("before.onnx", x=head).values()
    np.testing.assert_allclose(boxes[..., 2:] - boxes[..., :2], head[:, 2:4].transpose(0, 2, 1), atol=1e-5)
    assert ((scores >= 0).sum(2) == 1).all()
    np.testing.assert_equal(scores.max(2), head[:, 4:].max(1))
