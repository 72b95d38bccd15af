"""Small models on each side of every change to an operator, for test_opset.py.

A case is its opset, the opset to convert it to, its inputs with their defaults as constants, and its nodes.
Results whose names start with y are the outputs.
"""

X = "float[N,2,3,4] x"
HALF = "float16[N,2,3,4] x"
FREE = "float[N,C,H,W] x"
IMAGE = "float[1,2,6,7] x"
FLAGS = "bool[2,3] x, bool[3] z"
STATISTICS = "float[2] s = {1, 2}; float[2] b = {3, 4}; float[2] m = {0.5, 1}; float[2] v = {2, 3}"
GROUPS = "float[2] s = {2, 3}; float[2] b = {0.5, -1}"
CHANNELS = "float[4] s = {2, 3, 4, 5}; float[4] b = {0.5, -1, 0, 1}"
BOXES = "float[1,4] r = {0.5, 1, 4, 5}; int64[1] i = {0}"
CELLS = "float[3,3] x, float[1,3] u; int64[1,3] i = {1, -1, 0}"
ROWS = "float[3,3] x, float[1,3] u; int64[1,1] i = {1}"
SUM_BODY = "body = b (float[2] s, float[2] e) => (float[2] t, float[2] o) { t = Add(s, e) o = Neg(t) }"

REDUCTIONS = ["L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare"]
SOFTMAXES = ["Softmax", "LogSoftmax", "Hardmax"]
GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}


def scales(*values):
    return f"{IMAGE}; float[4] s = {{1, 1, {', '.join(map(str, values))}}}"


def recurrent(op):
    weights = f"float[1,{2 * GATES[op]},3] w, float[1,{2 * GATES[op]},2] r"
    return f"float[4,1,3] x, {weights}", f"y, y2 = {op}<hidden_size=2>(x, w, r)"


# ONNX Runtime runs both sides of these.
CONVERTIBLE = [
    # Attributes that become inputs.
    (9, 13, HALF, "y = Clip<min=0.0, max=1.0>(x)"),
    (9, 13, X, "y = Clip<max=0.5>(x)"),
    (13, 9, f"{X}; float m = {{0.5}}", "y = Clip(x, , m)"),
    (13, 9, f"{X}, float m", "y = Clip(x, m)"),
    (13, 9, f"{X}; float a = {{1}}; float b = {{0.5}}", "y = Clip(x, a, b)"),
    (9, 13, HALF, "y = Pad<pads=[0, 0, 1, 0, 0, 0, 0, 2], value=1.5>(x)"),
    (9, 21, X, 'y = Pad<pads=[0, 0, 1, 0, 0, 0, 0, 2], mode="reflect">(x)'),
    (9, 13, X, "y = Slice<starts=[1, -3], ends=[9, -1], axes=[2, 3]>(x)"),
    (9, 13, X, "y, y2 = TopK<k=2>(x)"),
    (7, 13, X, "y, unused = Dropout<ratio=0.25>(x)"),
    (11, 13, X, "a = Unsqueeze<axes=[-1, 0]>(x) y = Squeeze<axes=[-1]>(a)"),
    (11, 18, X, "y, y2 = Split<axis=-1, split=[1, 3]>(x)"),
    (13, 18, "float[0] x", "y, y2 = Split(x)"),
    (17, 20, "float[1,4,6,1] x", "y = DFT(x)"),
    (20, 17, "float[1,4,6,1] x", "y = DFT(x)"),
    *[(11, 18, X, f"a = Abs(x) y = Reduce{kind}<axes=[-1, 1]>(a)") for kind in REDUCTIONS],
    (8, 13, IMAGE, "y = Upsample<scales=[1.0, 1.0, 2.0, 1.5]>(x)"),
    # Attributes at their defaults.
    (18, 17, f"{X}; int64[1] k = {{-1}}", "y = ReduceMean<keepdims=1, noop_with_empty_axes=0>(x, k)"),
    (17, 11, f"{X}; int64[4] s = {{0, 4, 3, 2}}", "y = Reshape<allowzero=0>(x, s)"),
    (17, 11, f"{X}; int64[2] s = {{-1, 4}}", "y = Reshape<allowzero=1>(x, s)"),
    (13, 9, X, "y = ArgMax<axis=-1, select_last_index=0>(x) y2 = ArgMin<select_last_index=0>(x)"),
    (24, 15, X, 'a = Cast<to=10, saturate=1>(x) y = CastLike<saturate=1, round_mode="up">(a, x)'),
    (24, 9, X, 'y = Cast<to=11, round_mode="up">(x)'),
    (13, 11, "float[3,3] x; int64[1,1] i = {1}", "y = GatherND<batch_dims=0>(x, i)"),
    (18, 9, CELLS, 'y = ScatterElements<reduction="none">(x, i, u)'),
    (18, 11, ROWS, 'y = ScatterND<reduction="none">(x, i, u)'),
    (18, 16, ROWS, 'y = ScatterND<reduction="add">(x, i, u)'),
    (15, 7, f"{X}; {STATISTICS}", "y = BatchNormalization<training_mode=0>(x, s, b, m, v)"),
    (19, 7, IMAGE, "y = AveragePool<kernel_shape=[2, 2], ceil_mode=0, dilations=[1, 1]>(x)"),
    (19, 7, IMAGE, "y = MaxPool<kernel_shape=[2, 2], ceil_mode=0, dilations=[1, 1], storage_order=0>(x)"),
    (18, 11, IMAGE, "y = LpPool<kernel_shape=[2, 2], ceil_mode=0, dilations=[1, 1]>(x)"),
    *[(14, 7, inputs, node.replace("<", "<layout=0, ")) for inputs, node in map(recurrent, GATES)],
    (24, 10, f"{X}; float s = {{0.1}}", "q = QuantizeLinear<axis=1, block_size=0>(x, s) y = Cast<to=1>(q)"),
    (24, 10, "uint8[4] x; float[1] s = {0.1}", "y = DequantizeLinear<axis=0, output_dtype=1>(x, s)"),
    (21, 13, f"{X}; float s = {{0.1}}", "y = QuantizeLinear<output_dtype=3>(x, s)"),
    (24, 23, "float[1,2,3,4] x, float[3,3] m", "y = Attention(x, x, x, m)"),
    # Optional inputs that were once required.
    (13, 9, "float[2,3] x, float[3,2] w", "y = Gemm(x, w)"),
    (13, 7, "float16[2,3] x, float16[3,2] w", "y = Gemm<alpha=2.0>(x, w)"),
    (13, 11, f"{IMAGE}; int64[4] s = {{1, 2, 9, 4}}", 'y = Resize<mode="linear">(x, , , s)'),
    (18, 15, X, "y = OptionalHasElement(x) y2 = OptionalGetElement(x)"),
    # Other meanings.
    *[(11, 18, X, f"y = {op}(x) y2 = {op}<axis=-2>(x) y3 = {op}<axis=3>(x)") for op in SOFTMAXES],
    *[(17, 9, X, f"y = {op}(x) y2 = {op}<axis=1>(x)") for op in SOFTMAXES],
    (11, 13, "float[2,3,0] x", "y = Softmax(x)"),
    (18, 21, f"float[N,4,3] x; {GROUPS}", "y = GroupNormalization<num_groups=2>(x, s, b)"),
    (18, 21, "float[N,C,3] x, float[2] s, float[2] b", "y = GroupNormalization<num_groups=2>(x, s, b)"),
    (21, 18, f"float[N,4,3] x; {CHANNELS}", "y = GroupNormalization<num_groups=2, epsilon=0.5>(x, s, b)"),
    (10, 16, f"{IMAGE}; {BOXES}", "y = RoiAlign<output_height=2, output_width=2>(x, r, i)"),
    (16, 20, f"{IMAGE}, float[1,2,2,2] g", 'y = GridSample<mode="bicubic">(x, g) y2 = GridSample(x, g)'),
    (9, 13, CELLS.replace("-1", "2"), "y = Scatter(x, i, u)"),
    (
        7,
        9,
        "float[N,2,3] x, float[2,3] s",
        "v = Abs(s) y = BatchNormalization<spatial=0>(x, s, s, s, v)",
    ),
    (8, 11, "float[1,2] x, float[1,3,2] e", f"y, y2 = Scan<num_scan_inputs=1, {SUM_BODY}>(, x, e)"),
    (
        11,
        9,
        "float[2] x, float[2,3] e",
        f"y, y2 = Scan<num_scan_inputs=1, scan_input_axes=[-1], {SUM_BODY}>(x, e)",
    ),
    (10, 19, scales(1.7, 2.5), "y = Resize(x, s)"),
    (10, 13, scales(0.7, 0.6), "y = Resize(x, s)"),
    (10, 13, scales(0.7, 1.6), 'y = Resize<mode="linear">(x, s)'),
    (9, 13, scales(2, 2), 'y = Upsample<mode="linear">(x, s)'),
    (13, 9, scales(2, 3), "y = Resize(x, , s)"),
    (
        11,
        13,
        scales(1.5, 0.5) + "; float[0] r = {}",
        'y = Resize<coordinate_transformation_mode="tf_half_pixel_for_nn", nearest_mode="floor">(x, r, s)',
    ),
    (
        18,
        19,
        IMAGE,
        "y = AveragePool<kernel_shape=[3, 3], strides=[2, 3], ceil_mode=1, count_include_pad=1>(x)",
    ),
    (
        19,
        11,
        IMAGE,
        "y = AveragePool<kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1], ceil_mode=1,"
        " count_include_pad=1>(x)",
    ),
    (13, 18, X, "y = MeanVarianceNormalization(x)"),
    # What the older opset lacks, but can say in another way.
    (18, 12, X, "y, y2 = Split<axis=3, num_outputs=2>(x)"),
    (18, 13, X, "y, y2 = Split<axis=2, num_outputs=2>(x)"),
    (18, 13, FREE, "y, y2 = Split<axis=2, num_outputs=2>(x)"),
    (18, 11, f"{X}; int64[2] p = {{1, 2}}; int64[1] k = {{-2}}", "y = Pad(x, p, , k)"),
    (18, 13, f"{FREE}; int64[2] s = {{5, 7}}", "y = Resize<axes=[3, 2]>(x, , , s)"),
    (18, 13, f"{FREE}; float[1] s = {{1.5}}", 'y = Resize<axes=[2], mode="linear", antialias=0>(x, , s)'),
    (18, 11, X, "y = ReduceSum<noop_with_empty_axes=1>(x) y2 = ReduceMax<noop_with_empty_axes=1>(x)"),
    (15, 9, X, "y = Shape<start=1, end=-1>(x) y2 = Shape<start=-9>(x)"),
    (13, 9, X, "y, y2 = Dropout(x)"),
    (13, 9, f"{X}; int64[1] k = {{2}}", "y, y2 = TopK<largest=0, axis=-2>(x, k)"),
    (13, 9, f"{FREE}; int32[2] i = {{-1, 0}}", "y = Gather<axis=-1>(x, i)"),
    (
        11,
        9,
        f"{X}; int64[3] i = {{-1, -5, 1}}; int64 d = {{3}}; float[2] v = {{0, 1}}",
        "y = OneHot(i, d, v)",
    ),
    (13, 9, "float[1,8,2,2] x", 'y = DepthToSpace<blocksize=2, mode="CRD">(x)'),
    (13, 9, FREE, "y = MaxPool<kernel_shape=[3, 3], strides=[2, 2], ceil_mode=1>(x)"),
    (13, 11, f"{X}; int64 e = {{2}}", "y = Pow(x, e)"),
    (13, 8, X, "s = Constant<value_ints=[0, -1]>() y = Reshape(x, s)"),
    (13, 7, X, "y = Max(x, x) a = Abs(x) y2 = Sum(a, x)"),
]

# ONNX Runtime has no kernels for most old operators, so these are judged after the way back.
THERE_AND_BACK = [
    *[
        (13, 1, "float[2,3,4] x, float[3,1] z", f"y = {op}(x, z)")
        for op in ["Add", "Sub", "Mul", "Div", "Pow", "Greater", "Less"]
    ],
    *[(13, 1, FLAGS, f"y = {op}(z, x)") for op in ["And", "Or", "Xor", "Equal"]],
    (13, 1, "float[2,3] x, float[3,2] w, float[2] c", "y = Gemm(x, w, c)"),
    (13, 1, f"{X}; float[2,1,1] s = {{0.5, 2}}", "y = PRelu(x, s)"),
    (13, 1, f"{X}; {STATISTICS}", "y = BatchNormalization(x, s, b, m, v)"),
    (13, 1, X, "y = Dropout(x) y2 = Selu(x) y3 = Cast<to=11>(x) y4 = Concat<axis=-1>(x, x)"),
    (13, 1, f"{X}; float m = {{0.5}}", "y = Clip(x, m)"),
    (13, 1, f"{X}; int64[2] s = {{0, -1}}", "y = Reshape(x, s)"),
    (13, 1, f"{X}; int64[8] p = {{0, 0, 1, 0, 0, 0, 0, 2}}", "y = Pad(x, p)"),
    (13, 1, f"{X}; int64[2] s = {{1, 3}}", "y, y2 = Split<axis=3>(x, s)"),
    (13, 1, IMAGE, "y = LpPool<kernel_shape=[2, 2], p=3>(x) y2 = GlobalLpPool<p=3>(x)"),
    (13, 1, IMAGE, "y = AveragePool<kernel_shape=[2, 2], count_include_pad=1>(x)"),
    (9, 1, scales(2, 3), 'y = Upsample<mode="linear">(x, s)'),
    *[(14, 1, *recurrent(op)) for op in GATES],
    (13, 27, "float x; float l = {9}; float d = {2}", "y = Range(x, l, d)"),
]

# Each has the words that its refusal must hold.
REFUSED = [
    (19, 18, "float[4] x; int64[2] p = {1, 1}", 'y = Pad<mode="wrap">(x, p)', "wrap"),
    (18, 17, ROWS, 'y = ScatterND<reduction="max">(x, i, u)', "max or min"),
    (16, 13, CELLS, 'y = ScatterElements<reduction="add">(x, i, u)', "'reduction'"),
    (13, 11, X, "y = ArgMax<select_last_index=1>(x)", "'select_last_index'"),
    (13, 10, scales(2, 2), 'y = Resize<mode="cubic">(x, , s)', "cubic"),
    (13, 10, scales(2, 2), 'y = Resize<mode="linear">(x, , s)', "half_pixel"),
    (18, 13, scales(0.5, 0.5), 'y = Resize<mode="linear", antialias=1>(x, , s)', "'antialias'"),
    (
        19,
        18,
        scales(0.6, 0.6),
        'y = Resize<coordinate_transformation_mode="half_pixel_symmetric">(x, , s)',
        "half_pixel_symmetric",
    ),
    (16, 13, f"{IMAGE}; {BOXES}", "y = RoiAlign(x, r, i)", "half a pixel"),
    (20, 16, "float[1,1,2,2,2] x, float[1,1,1,1,3] g", "y = GridSample(x, g)", "four dimensions"),
    (13, 10, f"{X}; float[2] s = {{1, 2}}", "y = QuantizeLinear(x, s)", "one scale"),
    (14, 13, "float[0,3] x; int64[2] s = {3, 0}", "y = Reshape<allowzero=1>(x, s)", "dimension 0"),
    (13, 11, f"{X}, int64[1] k", "y = ReduceSum(x, k)", "needs a constant"),
    (13, 9, f"{X}; int64[1] a = {{2}}; int64[1] b = {{9}}", "y = Slice(x, a, b, a, a)", "steps"),
    (13, 7, f"{X}, float[4] z", "y = Max(x, z)", "one shape"),
    (13, 6, "float[2,1] x, float[3] z", "y = Add(x, z)", "second operand"),
    (14, 13, "int32[2] x", "y = Relu(x)", "takes no int32"),
    (12, 7, IMAGE, "a, y = MaxPool<kernel_shape=[2, 2]>(x)", "'Indices'"),
    (
        15,
        8,
        f"{X}; {STATISTICS}",
        "y, y2, y3 = BatchNormalization<training_mode=1>(x, s, b, m, v)",
        "training",
    ),
    (13, 5, "float[2] x; int64[1] r = {2}", "y = Tile(x, r)", "one axis"),
    (17, 13, "float[1,4,6,1] x", "y = DFT(x)", "no such operator"),
]
