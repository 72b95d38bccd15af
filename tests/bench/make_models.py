#!/usr/bin/env python3
"""Export a corpus of real-architecture ONNX models with seeded random weights.

Usage: make_models.py OUT_DIR [NAME...]

Writes NAME.onnx and NAME.inputs.npz (one valid set of inputs) for each model, and
skips models that are already there. Nothing is downloaded.

Needs the packages of environment.yml.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import torch
from exporting import SEED, Builder, Inputs, build_from_command_line, export_dynamo, export_legacy
from onnx import TensorProto, helper
from torch import Tensor, nn
from torch.nn import functional as F


def as_if_trained(model: nn.Module) -> nn.Module:
    """Put the model in eval mode and make all of its weights distinct.

    Fresh biases and norm scales are all zeros or all ones. The exporters merge equal
    tensors, which would give a graph that no trained checkpoint produces.
    """
    with torch.no_grad():
        for tensor in model.state_dict().values():
            if tensor.is_floating_point() and tensor.min() == tensor.max():
                tensor.add_(0.01 * torch.randn_like(tensor))
    return model.eval()


# Vision


def classifier(architecture: str, path: Path, *, fold: bool) -> Inputs:
    import torchvision

    model = as_if_trained(torchvision.models.get_model(architecture, weights=None))
    inputs = {"image": torch.randn(2, 3, 224, 224)}
    axes = {"image": {0: "batch"}, "logits": {0: "batch"}}
    return export_legacy(model, path, inputs, ["logits"], axes, fold=fold)


def maskrcnn(path: Path) -> Inputs:
    from torchvision.models.detection import maskrcnn_resnet50_fpn

    model = maskrcnn_resnet50_fpn(weights=None, weights_backbone=None, min_size=320, max_size=512)
    as_if_trained(model)
    with torch.no_grad():
        # Untrained residual branches blow up the activations, and the class scores are
        # near uniform. Rescale both so that some boxes reach the mask head.
        for name, parameter in model.named_parameters():
            if name.endswith("bn3.weight"):
                parameter.mul_(0.2)
        model.roi_heads.box_predictor.cls_score.bias[1:4] += 3.0
    inputs = {"image": torch.rand(1, 3, 320, 320)}
    axes = {
        "image": {2: "height", 3: "width"},
        "boxes": {0: "detections"},
        "labels": {0: "detections"},
        "scores": {0: "detections"},
        "masks": {0: "detections", 2: "height", 3: "width"},
    }
    return export_legacy(model, path, inputs, ["boxes", "labels", "scores", "masks"], axes)


def vit_dynamo(path: Path) -> Inputs:
    from torchvision.models import VisionTransformer

    model = VisionTransformer(
        image_size=224, patch_size=16, num_layers=12, num_heads=3, hidden_dim=192, mlp_dim=768
    )
    inputs = {"image": torch.randn(2, 3, 224, 224)}
    return export_dynamo(as_if_trained(model), path, inputs, ["logits"], {"image": {0: "batch"}})


# Language


class Bert(nn.Module):
    """BERT-base with positional tensor arguments and results."""

    def __init__(self) -> None:
        from transformers import BertConfig, BertModel

        super().__init__()
        self.bert = BertModel(BertConfig(attn_implementation="eager"))

    def forward(self, ids: Tensor, mask: Tensor, types: Tensor) -> tuple[Tensor, Tensor]:
        result = self.bert(input_ids=ids, attention_mask=mask, token_type_ids=types)
        return result.last_hidden_state, result.pooler_output


def bert_base(path: Path) -> Inputs:
    mask = torch.ones(2, 16, dtype=torch.int64)
    mask[1, 12:] = 0
    inputs = {
        "input_ids": torch.randint(1, 30000, mask.shape),
        "attention_mask": mask,
        "token_type_ids": torch.zeros_like(mask),
    }
    axes = {name: {0: "batch", 1: "sequence"} for name in [*inputs, "last_hidden_state"]}
    axes["pooler_output"] = {0: "batch"}
    outputs = ["last_hidden_state", "pooler_output"]
    return export_legacy(as_if_trained(Bert()), path, inputs, outputs, axes)


class Llama(nn.Module):
    """A narrow Llama whose key/value cache is a flat list of tensors."""

    KV_HEADS = 2
    HEAD_SIZE = 32
    VOCABULARY = 32000

    def __init__(self, layers: int) -> None:
        from transformers import LlamaConfig, LlamaForCausalLM

        super().__init__()
        config = LlamaConfig(
            vocab_size=self.VOCABULARY,
            hidden_size=256,
            intermediate_size=688,
            num_hidden_layers=layers,
            num_attention_heads=256 // self.HEAD_SIZE,
            num_key_value_heads=self.KV_HEADS,
            attn_implementation="eager",
        )
        self.llama = LlamaForCausalLM(config)

    def forward(self, ids: Tensor, mask: Tensor, positions: Tensor, *past: Tensor) -> tuple[Tensor, ...]:
        from transformers import DynamicCache

        cache = DynamicCache(config=self.llama.config)
        for layer, keys, values in zip(cache.layers, past[0::2], past[1::2], strict=True):
            # Assigned directly: update() would trace a Concat with an empty tensor.
            layer.lazy_initialization(keys, values)
            layer.keys, layer.values = keys, values
        result = self.llama(
            input_ids=ids,
            attention_mask=mask,
            position_ids=positions,
            past_key_values=cache,
            use_cache=True,
        )
        return result.logits, *(t for layer in cache.layers for t in (layer.keys, layer.values))


def llama(layers: int, path: Path) -> Inputs:
    batch, new, past = 2, 8, 5
    inputs = {
        "input_ids": torch.randint(0, Llama.VOCABULARY, (batch, new)),
        "attention_mask": torch.ones(batch, past + new, dtype=torch.int64),
        "position_ids": torch.arange(past, past + new).repeat(batch, 1),
    }
    outputs = ["logits"]
    axes = {name: {0: "batch", 1: "sequence"} for name in ("input_ids", "position_ids", "logits")}
    axes["attention_mask"] = {0: "batch", 1: "total_sequence"}
    for layer in range(layers):
        for part in ("key", "value"):
            before, after = f"past_key_values.{layer}.{part}", f"present.{layer}.{part}"
            inputs[before] = torch.randn(batch, Llama.KV_HEADS, past, Llama.HEAD_SIZE)
            outputs.append(after)
            axes[before] = {0: "batch", 2: "past_sequence"}
            axes[after] = {0: "batch", 2: "total_sequence"}
    return export_legacy(as_if_trained(Llama(layers)), path, inputs, outputs, axes)


# Speech


class FeedForwardTransformer(nn.Module):
    """FastSpeech's block: self-attention, then two convolutions."""

    def __init__(self, width: int, heads: int = 2) -> None:
        super().__init__()
        self.heads = heads
        self.head_size = width // heads
        self.qkv = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)
        self.convs = nn.Sequential(
            nn.Conv1d(width, 4 * width, 3, padding=1), nn.ReLU(), nn.Conv1d(4 * width, width, 1)
        )
        self.norm1 = nn.LayerNorm(width)
        self.norm2 = nn.LayerNorm(width)

    def forward(self, x: Tensor) -> Tensor:
        qkv = self.qkv(x).reshape(1, x.shape[1], 3, self.heads, self.head_size)
        q, k, v = qkv.permute(2, 0, 3, 1, 4).unbind(0)
        weights = torch.softmax(q @ k.transpose(2, 3) * self.head_size**-0.5, dim=-1)
        x = self.norm1(x + self.out((weights @ v).transpose(1, 2).flatten(2)))
        return self.norm2(x + self.convs(x.transpose(1, 2)).transpose(1, 2))


class TextToSpeech(nn.Module):
    """A FastSpeech/VITS-like model. Its output length is the sum of predicted durations."""

    SYMBOLS = 100
    FRAME_MULTIPLE = 8

    def __init__(self, width: int = 128, mels: int = 80) -> None:
        super().__init__()
        self.embedding = nn.Embedding(self.SYMBOLS, width)
        self.speaker = nn.Embedding(4, width)
        self.encoder = nn.Sequential(*(FeedForwardTransformer(width) for _ in range(2)))
        self.duration = nn.Sequential(
            nn.Conv1d(width, width, 3, padding=1), nn.ReLU(), nn.Conv1d(width, 1, 1)
        )
        self.pitch = nn.Linear(width, 1)
        self.pitch_embedding = nn.Linear(1, width)
        self.decoder = nn.Sequential(*(FeedForwardTransformer(width) for _ in range(2)))
        self.mel = nn.Linear(width, mels)
        self.vocoder = nn.Sequential(
            nn.ConvTranspose1d(mels, 64, 16, stride=8, padding=4),
            nn.LeakyReLU(0.1),
            nn.ConvTranspose1d(64, 32, 16, stride=8, padding=4),
            nn.LeakyReLU(0.1),
            nn.Conv1d(32, 1, 7, padding=3),
            nn.Tanh(),
        )
        self.register_buffer("frequencies", 10000.0 ** (-torch.arange(0, width, 2) / width))

    def forward(self, tokens: Tensor, speaker: Tensor, length_scale: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        text = self.encoder(self.embedding(tokens))
        log_durations = self.duration(text.transpose(1, 2)).flatten() + 1.5
        durations = torch.ceil(log_durations.exp() * length_scale).long()
        length = durations.sum()

        # Range with a run-time limit: VITS's hard alignment of frames to tokens.
        frames = torch.arange(length).unsqueeze(1)
        ends = durations.cumsum(0)
        alignment = (frames >= ends - durations) & (frames < ends)
        x = alignment.float() @ text

        # repeat_interleave with run-time counts: FastSpeech's length regulator.
        pitch = torch.repeat_interleave(self.pitch(text), durations, dim=1)
        x = x + self.pitch_embedding(pitch)

        # Expand to a run-time size.
        x = x + self.speaker(speaker).unsqueeze(1).expand(1, length, -1)

        angles = frames.float() * self.frequencies
        x = x + torch.cat([angles.sin(), angles.cos()], dim=1)
        mel = self.mel(self.decoder(x)).transpose(1, 2)

        # Pad by a run-time amount.
        padding = (self.FRAME_MULTIPLE - length % self.FRAME_MULTIPLE) % self.FRAME_MULTIPLE
        return self.vocoder(F.pad(mel, (0, padding))), mel, durations


def length_regulator(path: Path) -> Inputs:
    inputs = {
        "tokens": torch.randint(0, TextToSpeech.SYMBOLS, (1, 24)),
        "speaker": torch.tensor([1]),
        "length_scale": torch.tensor([1.0]),
    }
    axes = {
        "tokens": {1: "tokens"},
        "audio": {2: "samples"},
        "mel": {2: "frames"},
        "durations": {0: "tokens"},
    }
    outputs = ["audio", "mel", "durations"]
    return export_legacy(as_if_trained(TextToSpeech()), path, inputs, outputs, axes)


# Large weights


def dense_stack(layers: int, path: Path, *, external: bool) -> Inputs:
    """A stack of MatMul/Add/Gelu with 64 MiB of weights per layer.

    With `external`, each tensor goes to NAME.onnx.data as soon as it is made.
    """
    width = 4096
    rng = np.random.default_rng(SEED)
    data_path = path.with_name(f"{path.name}.data")
    graph = helper.make_graph(
        [],
        path.stem,
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", width])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, ["batch", width])],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)

    def add_weight(name: str, shape: tuple[int, ...], scale: float) -> str:
        values = rng.standard_normal(shape, dtype=np.float32)
        values *= scale
        tensor = model.graph.initializer.add(name=name, data_type=TensorProto.FLOAT, dims=shape)
        if not external:
            tensor.raw_data = values.tobytes()
            return name
        with data_path.open("ab") as data:
            where = {"location": data_path.name, "offset": data.tell(), "length": values.nbytes}
            data.write(values.data)
        tensor.data_location = TensorProto.EXTERNAL
        for key, value in where.items():
            tensor.external_data.add(key=key, value=str(value))
        return name

    def add_node(op: str, scope: str, inputs: Sequence[str], output: str = "") -> str:
        output = output or f"{scope}/{op}_output_0"
        model.graph.node.append(helper.make_node(op, inputs, [output], name=f"{scope}/{op}"))
        return output

    x = "x"
    for layer in range(layers):
        scope = f"/layers.{layer}"
        weight = add_weight(f"layers.{layer}.weight", (width, width), 1.35 / width**0.5)
        bias = add_weight(f"layers.{layer}.bias", (width,), 0.3)
        x = add_node("MatMul", scope, [x, weight])
        x = add_node("Add", scope, [x, bias])
        x = add_node("Gelu", scope, [x], "y" if layer == layers - 1 else "")
    onnx.save(model, path)
    return {"x": rng.standard_normal((2, width), dtype=np.float32)}


MODELS: dict[str, Builder] = {
    "resnet50": partial(classifier, "resnet50", fold=True),
    "swin_t": partial(classifier, "swin_t", fold=False),
    "maskrcnn": maskrcnn,
    "bert_base": bert_base,
    "llama_32l": partial(llama, 32),
    "llama_80l": partial(llama, 80),
    "vit_dynamo": vit_dynamo,
    "length_regulator": length_regulator,
    "big_inline": partial(dense_stack, 22, external=False),
    "big_external": partial(dense_stack, 75, external=True),
}


if __name__ == "__main__":
    os.environ["HF_HUB_OFFLINE"] = "1"
    sys.exit(build_from_command_line(MODELS, "Export a corpus of ONNX models."))
