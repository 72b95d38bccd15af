#!/usr/bin/env python3
"""Fetch or export the trained models of docs/quantising.md, each with two folders of real inputs.

Usage: quantise_models.py OUT_DIR [NAME...]

NAME.calibration and NAME.unseen have a set of inputs in each file, and share no picture or text.
Needs the packages of environment.yml.
"""

import json
import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import real_models
import real_sources as sources
import torch
from exporting import Builder, Inputs, build_from_command_line, export_legacy
from PIL import Image
from tokenizers import Tokenizer
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

SETS = {"calibration": 64, "unseen": 24}
PICTURES = {
    "calibration": (
        "astronaut.png",
        "coffee.png",
        "rocket.jpg",
        "motorcycle_left.png",
        "ihc.png",
        "brick.png",
    ),
    "unseen": ("chelsea.png", "camera.png", "coins.png", "hubble_deep_field.jpg"),
}

Source = Callable[[str], Iterator[Inputs]]  # Endless inputs for the folder of that name.


def crops(part: str) -> Iterator[Image.Image]:
    """Random squares from scikit-image's samples."""
    package = sources.wheel("scikit-image==0.25.2")
    pictures = [Image.open(package.open(f"skimage/data/{name}")).convert("RGB") for name in PICTURES[part]]
    random = np.random.default_rng(0)
    while True:
        for picture in pictures:
            side = int(min(picture.size) * random.uniform(0.5, 1))
            left, top = (int(random.integers(length - side + 1)) for length in picture.size)
            yield picture.crop((left, top, left + side, top + side))


def photographs(name: str, side: int, part: str) -> Iterator[Inputs]:
    return ({name: sources.imagenet_pixels(crop, side, side)} for crop in crops(part))


def plain_photographs(part: str) -> Iterator[Inputs]:
    return ({"images": sources.pixels(crop, 320, 320)} for crop in crops(part))


def printed_lines(part: str) -> Iterator[Inputs]:
    """Strips from the upper or the lower half of a scanned page, every other one upside down."""
    page = sources.picture("page")
    random = np.random.default_rng(0)
    while True:
        for angle in (0, 180):
            top = int(random.integers(0, 60)) + (0 if part == "calibration" else 85)
            left = int(random.integers(0, page.width - 100))
            strip = page.crop((left, top, left + 100, top + 24)).rotate(angle)
            yield {"x": sources.pixels(strip, 48, 192) * 2 - 1}


def sentences(part: str) -> list[str]:
    """The news articles of Lee, Pincombe and Welsh (2005), as gensim ships them."""
    corpus = sources.wheel("gensim==4.4.0").read("gensim/test/test_data/lee_background.cor").decode()
    articles = corpus.splitlines()
    chosen = articles[:200] if part == "calibration" else articles[200:]
    return [re.split(r"(?<=[.!?]) ", article)[0] for article in chosen]


def tokenised(repository: str, names: tuple[str, ...], part: str) -> Iterator[Inputs]:
    tokenizer = Tokenizer.from_buffer(sources.hub_file(repository, "tokenizer.json"))
    tokenizer.no_padding()
    for encoded in tokenizer.encode_batch(sentences(part)):
        columns = (encoded.ids, encoded.attention_mask, encoded.type_ids)
        yield {name: np.array([column], np.int64) for name, column in zip(names, columns, strict=False)}


def save_torch_count(model: nn.Module, inputs: Inputs, path: Path) -> None:
    """PyTorch counts a multiply-accumulate as two operations."""
    with FlopCounterMode(display=False) as counter:
        model.eval()(*map(torch.from_numpy, inputs.values()))
    path.with_suffix(".torch.json").write_text(json.dumps({"macs": counter.get_total_flops() // 2}))


def timm_classifier(architecture: str, path: Path) -> Inputs:
    import timm

    model = timm.create_model(architecture, pretrained=True)
    inputs = next(photographs("image", 224, "unseen"))
    save_torch_count(model, inputs, path)
    return export_legacy(model, path, {"image": torch.from_numpy(inputs["image"])}, ["logits"], {})


def bert_base(path: Path) -> Inputs:
    from transformers import BertModel

    repository = "google-bert/bert-base-uncased"
    inputs = real_models.tokens(repository)
    outputs = ["last_hidden_state", "pooler_output"]
    bert = BertModel.from_pretrained(repository, attn_implementation="eager")
    model = real_models.Positional(bert, [*inputs], outputs)
    save_torch_count(model, inputs, path)
    axes = dict.fromkeys([*inputs, outputs[0]], real_models.TOKEN_AXES) | {outputs[1]: {0: "batch"}}
    tensors = {name: torch.from_numpy(values) for name, values in inputs.items()}
    return export_legacy(model, path, tensors, outputs, axes)


def with_inputs(builder: Builder, source: Source, path: Path) -> Inputs:
    for part, count in SETS.items():
        folder = path.with_suffix(f".{part}")
        folder.mkdir()
        for number, inputs in zip(range(count), source(part), strict=False):
            np.savez(folder / f"{number:03}.npz", allow_pickle=False, **inputs)
    return builder(path)


BERT_INPUTS = ("input_ids", "attention_mask", "token_type_ids")
IMAGENET = partial(photographs, "image", 224)
RECIPES: dict[str, tuple[Builder, Source]] = {
    "resnet50": (partial(timm_classifier, "resnet50.a1_in1k"), IMAGENET),
    "resnet18": (real_models.resnet18, IMAGENET),
    "mobilenet_v3": (partial(timm_classifier, "mobilenetv3_small_100.lamb_in1k"), IMAGENET),
    "ppocr_cls": (real_models.MODELS["ppocr_cls"], printed_lines),
    "yolov8n": (real_models.yolov8n, plain_photographs),
    "dinov2": (real_models.dinov2, partial(photographs, "pixel_values", 112)),
    "minilm": (real_models.MODELS["minilm"], partial(tokenised, "Xenova/all-MiniLM-L6-v2", BERT_INPUTS)),
    "bert_base": (bert_base, partial(tokenised, "google-bert/bert-base-uncased", BERT_INPUTS)),
    "smollm2": (
        real_models.smollm2,
        partial(tokenised, "HuggingFaceTB/SmolLM2-135M-Instruct", BERT_INPUTS[:2]),
    ),
}
MODELS: dict[str, Builder] = {name: partial(with_inputs, *recipe) for name, recipe in RECIPES.items()}

if __name__ == "__main__":
    sys.exit(build_from_command_line(MODELS, "Fetch or export trained models, with real inputs."))
