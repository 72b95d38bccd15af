"""Values for the attributes that do not depend on shapes: by name, or by operator and name."""

from onnx import TensorProto

FLOATS = [TensorProto.FLOAT, TensorProto.DOUBLE]
NUMBERS = [*FLOATS, TensorProto.INT64, TensorProto.INT32]
SWITCHES = """align_corners allowzero antialias ceil_mode center_point_box count_include_pad detect_negative
    detect_positive exclude_outside exclusive input_forget interleaved is_case_sensitive is_causal keepdims
    largest linear_before_reset noop_with_empty_axes periodic reverse select_last_index sorted storage_order
    upper zeros""".split()  # noqa: SIM905

ATTRIBUTE_VALUES = {
    **{name: [0, 1] for name in SWITCHES},
    "alpha": [1, 0.5, 2, 0.125],
    "approximate": ["none", "tanh"],
    "beta": [1, 0, 0.5],
    "bias": [1, 0.5],
    "case_change_action": ["NONE", "LOWER", "UPPER"],
    "clip": [0.5, 100],
    "cubic_coeff_a": [-0.75, -0.5],
    "dtype": FLOATS,
    "epsilon": [1e-5, 1e-12, 0.25],
    "extrapolation_value": [0, 3],
    "gamma": [1, 2],
    "k": [0, 1, -1, 7],
    "lambd": [0.5, 0, 1.5],
    "nearest_mode": ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"],
    "norm": ["MAX", "L1", "L2"],
    "output_datatype": FLOATS,
    "output_height": [1, 3],
    "output_width": [1, 2],
    "p": [2, 1],
    "padding_mode": ["zeros", "border", "reflection"],
    "post_transform": ["NONE", "SOFTMAX", "LOGISTIC"],
    "qk_matmul_output_mode": [0, 1, 2, 3],
    "sample_size": [1, 3],
    "sampling_ratio": [0, 2],
    "seed": [1, 2],
    "size": [1, 3],
    "softcap": [0, 2],
    "spatial_scale": [1, 0.5],
    "threshold": [0, 0.5],
    ("Attention", "scale"): [1, 0.25],
    ("BitShift", "direction"): ["LEFT", "RIGHT"],
    ("Cast", "to"): [*NUMBERS, TensorProto.FLOAT16, TensorProto.BOOL, TensorProto.INT8, TensorProto.INT16],
    ("DepthToSpace", "mode"): ["DCR", "CRD"],
    ("EyeLike", "dtype"): NUMBERS,
    ("Multinomial", "dtype"): [TensorProto.INT64, TensorProto.INT32],
    ("NegativeLogLikelihoodLoss", "reduction"): ["mean", "sum", "none"],
    ("RegexFullMatch", "pattern"): ["[a-z]+", "1"],
    ("RoiAlign", "coordinate_transformation_mode"): ["half_pixel", "output_half_pixel"],
    ("RoiAlign", "mode"): ["avg", "max"],
    ("SequenceEmpty", "dtype"): NUMBERS,
    ("SoftmaxCrossEntropyLoss", "reduction"): ["mean", "sum", "none"],
    ("StringSplit", "delimiter"): [" ", "", "h"],
    ("StringSplit", "maxsplit"): [0, 1],
}
