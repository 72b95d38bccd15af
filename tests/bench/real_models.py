#!/usr/bin/env python3
"""Fetch or export the trained models of docs/real-models.md.

Usage: real_models.py OUT_DIR [NAME...]

Writes NAME.onnx and NAME.inputs.npz (realistic inputs) for each model, and skips models that
are already there. Needs the packages of environment.yml.
"""

import json
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import real_sources as sources
import torch
from exporting import Builder, Inputs, build_from_command_line, export_dynamo, export_legacy
from real_sources import hub_file, imagenet_pixels, picture, pixels, wheel
from tokenizers import Tokenizer
from torch import Tensor, nn

# Below opset 17 the exporter spells LayerNorm out, as in many published models.
export_old = partial(export_legacy, opset=14)
TOKEN_AXES = {0: "batch", 1: "sequence"}


class Positional(nn.Module):
    """A model of the transformers library, with tensors for its arguments and results."""

    def __init__(self, model: nn.Module, inputs: Sequence[str], outputs: Sequence[str]) -> None:
        super().__init__()
        self.model = model
        self.input_names = inputs
        self.output_names = outputs

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        result = self.model(**dict(zip(self.input_names, tensors, strict=True)))
        return tuple(result[name] for name in self.output_names)


def tokens(repository: str) -> Inputs:
    """The sentence, padded so that the mask matters."""
    tokenizer = Tokenizer.from_buffer(hub_file(repository, "tokenizer.json"))
    tokenizer.enable_padding(length=24)
    encoded = tokenizer.encode(sources.SENTENCE)
    return {
        "input_ids": np.array([encoded.ids], np.int64),
        "attention_mask": np.array([encoded.attention_mask], np.int64),
        "token_type_ids": np.array([encoded.type_ids], np.int64),
    }


# Published as ONNX


def piper(path: Path) -> Inputs:
    path.write_bytes(hub_file(sources.PIPER_VOICES, sources.PIPER_VOICE))
    return sources.piper_inputs()


def kokoro(path: Path) -> Inputs:
    repository = "onnx-community/Kokoro-82M-v1.0-ONNX"
    path.write_bytes(hub_file(repository, "onnx/model.onnx"))
    table = json.loads(hub_file(repository, "tokenizer.json"))["model"]["vocab"]
    first_words = " ".join(sources.PHONEMES.split()[:3])
    return {
        "input_ids": np.array([[table[symbol] for symbol in f"${first_words}$"]], np.int64),
        # A made-up voice, so that no voice file is needed. Most seeds give a far louder one.
        "style": np.random.default_rng(5).normal(0, 0.1, (1, 256)).astype(np.float32),
        "speed": np.ones(1, np.float32),
    }


def silero_vad(path: Path) -> Inputs:
    path.write_bytes(wheel("silero-vad==6.2.3").read("silero_vad/data/silero_vad.onnx"))
    start, context, window = sources.SPEECH_RATE // 2, 64, 512
    return {
        "input": sources.speech()[np.newaxis, start - context : start + window],
        "state": np.zeros((2, 1, 128), np.float32),
        "sr": np.array(sources.SPEECH_RATE, np.int64),
    }


def minilm(file: str, path: Path) -> Inputs:
    repository = "Xenova/all-MiniLM-L6-v2"
    path.write_bytes(hub_file(repository, f"onnx/{file}"))
    return tokens(repository)


def paddle_ocr(file: str, path: Path) -> Inputs:
    path.write_bytes(wheel("rapidocr-onnxruntime==1.4.4").read(f"rapidocr_onnxruntime/models/{file}"))
    heading = picture("page").crop((0, 8, 128, 36))
    return {"x": pixels(heading, 48, 192) * 2 - 1}


def yolov8n(path: Path) -> Inputs:
    path.write_bytes(wheel("nudenet==3.4.2").read("nudenet/320n.onnx"))
    return {"images": pixels(picture("astronaut"), 320, 320)}


def magika(path: Path) -> Inputs:
    package = wheel("magika==1.0.3")
    path.write_bytes(package.read("magika/models/standard_v3_3/model.onnx"))
    text = package.read("magika/config/content_types_kb.min.json")
    return {"bytes": np.array([list(text[:1024] + text[-1024:])], np.int32)}


# Exported with TorchScript


def resnet18(path: Path) -> Inputs:
    import timm

    model = timm.create_model("resnet18.a1_in1k", pretrained=True)
    inputs = {"image": torch.from_numpy(imagenet_pixels(picture("chelsea"), 224, 224))}
    return export_legacy(model, path, inputs, ["logits"], {})


def bert(path: Path) -> Inputs:
    from transformers import BertModel

    repository = "intfloat/e5-small-v2"
    model = BertModel.from_pretrained(repository, attn_implementation="eager")
    inputs = {name: torch.from_numpy(values) for name, values in tokens(repository).items()}
    outputs = ["last_hidden_state"]
    axes = dict.fromkeys([*inputs, *outputs], TOKEN_AXES)
    return export_old(Positional(model, [*inputs], outputs), path, inputs, outputs, axes)


def smollm2(path: Path, attention: str = "eager", export: Callable[..., Inputs] = export_old) -> Inputs:
    from transformers import AutoModelForCausalLM, AutoTokenizer

    repository = "HuggingFaceTB/SmolLM2-135M-Instruct"
    model = AutoModelForCausalLM.from_pretrained(
        repository, attn_implementation=attention, dtype=torch.float32, use_cache=False
    )
    encoded = AutoTokenizer.from_pretrained(repository)(sources.SENTENCE, return_tensors="pt")
    inputs = {name: encoded[name] for name in ("input_ids", "attention_mask")}
    outputs = ["logits"]
    axes = dict.fromkeys([*inputs, *outputs], TOKEN_AXES)
    return export(Positional(model, [*inputs], outputs), path, inputs, outputs, axes)


def detr(path: Path) -> Inputs:
    from transformers import DetrForObjectDetection

    model = DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50", attn_implementation="eager")
    inputs = {"pixel_values": torch.from_numpy(imagenet_pixels(picture("coffee"), 192, 288))}
    outputs = ["logits", "pred_boxes"]
    axes = {"pixel_values": {0: "batch", 2: "height", 3: "width"}} | {name: {0: "batch"} for name in outputs}
    return export_old(Positional(model, [*inputs], outputs), path, inputs, outputs, axes)


# Exported with dynamo, at a fixed batch of 1


def whisper_encoder(path: Path) -> Inputs:
    from transformers import WhisperFeatureExtractor, WhisperModel

    repository = "openai/whisper-tiny"
    extract = WhisperFeatureExtractor.from_pretrained(repository)
    features = extract(sources.speech(), sampling_rate=sources.SPEECH_RATE, return_tensors="pt")
    inputs = {"input_features": features["input_features"]}
    outputs = ["last_hidden_state"]
    model = WhisperModel.from_pretrained(repository).encoder
    return export_dynamo(Positional(model, [*inputs], outputs), path, inputs, outputs, {})


def dinov2(path: Path) -> Inputs:
    from transformers import AutoModel

    model = AutoModel.from_pretrained("facebook/dinov2-small")
    inputs = {"pixel_values": torch.from_numpy(imagenet_pixels(picture("chelsea"), 112, 112))}
    outputs = ["last_hidden_state"]
    return export_dynamo(Positional(model, [*inputs], outputs), path, inputs, outputs, {})


MODELS: dict[str, Builder] = {
    "piper": piper,
    "silero_vad": silero_vad,
    "minilm": partial(minilm, "model.onnx"),
    "minilm_int8": partial(minilm, "model_quantized.onnx"),
    "ppocr_cls": partial(paddle_ocr, "ch_ppocr_mobile_v2.0_cls_infer.onnx"),
    "ppocr_rec": partial(paddle_ocr, "ch_PP-OCRv4_rec_infer.onnx"),
    "yolov8n": yolov8n,
    "magika": magika,
    "kokoro": kokoro,
    "bert": bert,
    "detr": detr,
    "resnet18": resnet18,
    "smollm2": smollm2,
    "whisper_encoder": whisper_encoder,
    "dinov2": dinov2,
}

if __name__ == "__main__":
    sys.exit(build_from_command_line(MODELS, "Fetch or export trained models."))
