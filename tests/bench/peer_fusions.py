"""Has one peer fuse a model: peer_fusions.py PEER MODEL_TYPE SOURCE TARGET

Each peer is imported only when it runs, so that none pays for another's start.
"""

import sys


def with_runtime(model_type: str, source: str, target: str) -> None:
    from onnxruntime.transformers.optimizer import optimize_model

    # Level 1 folds constants first, without which most of its patterns do not match.
    optimize_model(source, model_type, opt_level=1).save_model_to_file(target)


def with_onnxscript(_model_type: str, source: str, target: str) -> None:
    import onnx_ir
    from onnxscript.optimizer import optimize
    from onnxscript.rewriter.ort_fusions import optimize_for_ort
    from onnxscript.rewriter.rules.fusion._layer_norm import fuse_layer_normalization

    model = optimize(onnx_ir.load(source))
    fuse_layer_normalization(model)
    onnx_ir.save(optimize_for_ort(model)[0], target)


def with_onnxslim(_model_type: str, source: str, target: str) -> None:
    import onnxslim

    onnxslim.slim(source, target)


PEERS = {"ONNX Runtime": with_runtime, "onnxscript": with_onnxscript, "OnnxSlim": with_onnxslim}

if __name__ == "__main__":
    PEERS[sys.argv[1]](*sys.argv[2:])
