#!/usr/bin/env python3
"""Quantise with ONNX Runtime's own tools, as its manual tells.

Usage: peer_quantisers.py int8|int8-dynamic|int4 MODEL OUT [CALIBRATION_FOLDER]
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnxruntime import quantization

FIRST_OPSET_WITH_CHANNEL_SCALES = 13


class FolderReader(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, folder: Path) -> None:
        self.files = iter(sorted(folder.iterdir()))

    def get_next(self) -> dict[str, Any] | None:
        file = next(self.files, None)
        return None if file is None else dict(np.load(file))


def static(source: Path, target: Path, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        prepared = Path(scratch) / "prepared.onnx"
        model = onnx.load(source)
        if model.opset_import[0].version < FIRST_OPSET_WITH_CHANNEL_SCALES:
            model = onnx.version_converter.convert_version(model, FIRST_OPSET_WITH_CHANNEL_SCALES)
            onnx.save(model, source := Path(scratch) / "newer.onnx")
        del model
        quantization.quant_pre_process(source, prepared, skip_symbolic_shape=True)
        quantization.quantize_static(
            prepared,
            target,
            FolderReader(folder),
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
        )


def int4(source: Path, target: Path) -> None:
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    quantiser = MatMulNBitsQuantizer(onnx.load(source), block_size=32, is_symmetric=True, accuracy_level=4)
    quantiser.process()
    is_external = source.with_name(f"{source.name}.data").exists()
    quantiser.model.save_model_to_file(str(target), is_external)


def main(mode: str, source: str, target: str, folder: str = "") -> None:
    if mode == "int8":
        static(Path(source), Path(target), Path(folder))
    elif mode == "int4":
        int4(Path(source), Path(target))
    else:
        quantization.quantize_dynamic(source, target, per_channel=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
