"""Prints the tables of docs/composing.md. tests/bench/compose sets up for it and calls it."""

import os
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx
import onnx_scalpel
import onnxruntime as ort
import real_sources as sources
import references
import torch
from PIL import Image
from timing import measure
from torchvision.ops import batched_nms

PROGRAM = os.environ["SCALPEL_PROGRAM"]
HALVED = "resnet18 yolov8n ppocr_rec magika minilm minilm_int8 bert dinov2 detr whisper_encoder smollm2"
PEER = "import onnx, sys; a, b = map(onnx.load, sys.argv[1:3]); "
PEER += "onnx.save(onnx.compose.merge_models(a, b, [(sys.argv[3],) * 2], prefix2='b'), sys.argv[4])"

Arrays = dict[str, np.ndarray]


def run(model: Path | onnx.ModelProto, feed: Arrays) -> Arrays:
    """The nodes run as written: a fusion rounds otherwise, which a quantised model would magnify."""
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = ort.InferenceSession(model if isinstance(model, Path) else model.SerializeToString(), options)
    return dict(zip((output.name for output in session.get_outputs()), session.run(None, feed), strict=True))


def largest_error(got: Arrays, want: Arrays) -> str:
    return f"{max(np.abs(got[name].astype(float) - want[name]).max() for name in want):.1g}"


def middle_tensor(model: Path) -> str:
    nodes = onnx_scalpel.info(model, nodes=True)["graphs"][0]["nodes"]
    results = [node["output_types"][0] for node in nodes if node["op"] != "Constant"]
    floats = [result["name"] for result in results if result["dtype"] == "float32" and result["shape"]]
    return floats[len(floats) // 2]


def merge_halves(model: Path, scratch: Path) -> None:
    first, second, whole = (scratch / f"{name}.onnx" for name in ("first", "second", "whole"))
    cut = middle_tensor(model)
    onnx_scalpel.edit(model, output=first, extract_outputs=cut)
    onnx_scalpel.edit(model, output=second, extract_inputs=cut, extract_keep_inputs=True)
    ours, peer = measure(
        [
            [PROGRAM, "merge", first, second, "-o", whole, "--no-load-check"],
            [sys.executable, "-c", PEER, first, second, cut, scratch / "peer.onnx"],
        ],
        1,
        scratch,
    )
    feed = dict(np.load(model.with_suffix(".inputs.npz")))
    print(
        f"| {model.stem} | {largest_error(run(whole, feed), run(model, feed))} | {ours} | {peer} |",
        flush=True,
    )


def merge_large(model: Path, scratch: Path) -> None:
    copy = ["sh", "-c", 'cat "$1" "$1" > "$0" && sync "$0"', scratch / "big.copy", f"{model}.data"]
    merge = [PROGRAM, "merge", model, model, "-o", scratch / "big.onnx", "--share-nothing", "--no-load-check"]
    ours, copying = measure([merge, copy], 3, scratch)
    print(f"\n{model.stem} beside itself: {ours}. `cat` and `sync`: {copying.seconds:.1f} s.\n")


def by_pillow(image: Image.Image, height: int, width: int) -> np.ndarray:
    planes = [plane.convert("F").resize((width, height), Image.BILINEAR) for plane in image.split()]
    return np.stack(planes) / np.float32(255)


def classify(model: Path) -> None:
    mean, deviation = sources.IMAGENET_MEAN, sources.IMAGENET_DEVIATION
    steps = {"image_input": "image", "mean": mean, "std": deviation, "resize": "stretch", "antialias": True}
    whole = onnx_scalpel.edit(model, **steps, append_softmax="logits", append_topk="logits:5")
    cat = sources.picture("chelsea")
    pixels = (by_pillow(cat, 224, 224) - np.reshape(mean, (3, 1, 1))) / np.reshape(deviation, (3, 1, 1))
    scores = references.softmax(run(model, {"image": pixels[None].astype("f")})["logits"])
    want = dict(zip(["logits_values", "logits_indices"], references.top_k(scores, 5), strict=True))
    got = run(whole, {"image": np.asarray(cat)[None]})
    print(
        f"| {model.stem} | Stretch, normalise, softmax, top 5 | Pillow, NumPy | {largest_error(got, want)} |"
    )


def by_torchvision(boxes: np.ndarray, scores: np.ndarray, groups: np.ndarray, iou: float) -> np.ndarray:
    return batched_nms(*map(torch.from_numpy, (boxes, scores, groups)), iou).numpy()


def detect(model: Path) -> None:
    steps = {"image_input": "images", "resize": "letterbox", "resize_to": 320, "antialias": True}
    whole = onnx_scalpel.edit(model, **steps, append_nms="output0", nms_score=0.01)
    portrait = sources.picture("astronaut").crop((0, 0, 512, 384))
    images = [
        portrait,
        Image.new("RGB", portrait.size, (114,) * 3),
        portrait.transpose(Image.FLIP_LEFT_RIGHT),
    ]
    pixels = np.full((len(images), 3, 320, 320), 114 / 255, "f")
    pixels[:, :, 40:280] = [by_pillow(image, 240, 320) for image in images]
    want = references.detections(run(model, {"images": pixels})["output0"], score=0.01, nms=by_torchvision)
    got = run(whole, {"images": np.stack(images)})
    job = f"Letterbox, suppression; {want['num_detections'].ravel().tolist()} detections in a batch"
    print(f"| {model.stem} | {job} | Pillow, `batched_nms` | {largest_error(got, want)} |")


def embed(model: Path) -> None:
    feed = {
        name: np.repeat(values, 2, 0) for name, values in np.load(model.with_suffix(".inputs.npz")).items()
    }
    feed["attention_mask"][1, 5:] = 0
    narrow = onnx_scalpel.edit(model, io_type=[f"{name}:int32" for name in feed])
    casts = [onnx_scalpel.info(each)["operators"]["Cast"] for each in (narrow, model)]
    whole = onnx_scalpel.edit(narrow, append_pooling="last_hidden_state")
    want = {"embedding": references.embedding(run(model, feed)["last_hidden_state"], feed["attention_mask"])}
    got = run(whole, {name: values.astype(np.int32) for name, values in feed.items()})
    job = f"int32 inputs with {casts[0] - casts[1]} new Casts, pooling"
    print(f"| {model.stem} | {job} | NumPy | {largest_error(got, want)} |")


def main() -> None:
    folder = Path(sys.argv[1])
    warnings.simplefilter("ignore", onnx_scalpel.ScalpelWarning)
    ort.set_default_logger_severity(4)
    print("| Model | Steps | Held against | Largest error |\n|---|---|---|---|")
    classify(folder / "resnet18.onnx")
    detect(folder / "yolov8n.onnx")
    embed(folder / "minilm.onnx")
    print("\n| Model | Largest error | Scalpel | `merge_models` |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        for name in HALVED.split():
            merge_halves(folder / f"{name}.onnx", Path(scratch))
        merge_large(folder / "big_external.onnx", Path(scratch))


if __name__ == "__main__":
    main()
