"""Models that a compiler refuses, in the forms that PyTorch's exporters write."""

import numpy as np

FLOATS = np.linspace(-1, 1, 24, dtype=np.float32).reshape(2, 3, 4)
NUMBERS = """int64 zero = {0}, int64 one = {1}, int64 back = {-1}, bool yes = {1}, float half = {0.5},
    int64[1] first = {0}, int64[1] second = {1}, int64[1] third = {2}, int64[1] flat = {-1}"""


def graph(signature, body, constants=""):
    return f"g {signature} <{NUMBERS}{constants and ', '}{constants}> {{ {body} }}"


def collecting(piece, join, rank, sequence_of=""):
    """A Loop over the second axis of x, which collects `piece`."""
    return graph(
        f"(float[2,n,4] x) => (float[{','.join('?' * rank)}] y)",
        f"""shape = Shape(x) rounds = Gather(shape, one) empty = SequenceEmpty<dtype=1>() {sequence_of}
        all = Loop(rounds, yes, empty) <body = b (int64 i, bool go, seq(float[]) so_far)
        => (bool on, seq(float[]) more) {{
            {piece} more = SequenceInsert(so_far, piece) on = Identity(yes) }}>
        y = ConcatFromSequence<{join}>(all)""",
    )


def repeat_interleave(merged="0, -1, 4", last="1"):
    return graph(
        "(float[2,n,4] x, int64[n] counts) => (float[?,?,?] y)",
        """shape = Shape(counts) ones = ConstantOfShape<value=int64[1] {1}>(shape)
        empty = SequenceEmpty<dtype=1>()
        each_count = SplitToSequence(counts, ones) each_slice = SplitToSequence<axis=1>(x, ones)
        all = Loop(shape, yes, empty) <body = b (int64[1] i, bool go, seq(float[?,?,?]) so_far)
        => (bool on, seq(float[?,?,?]) more) {
            count = SequenceAt(each_count, i) slice = SequenceAt(each_slice, i) wide = Unsqueeze(slice, third)
            wanted = Concat<axis=0>(leading, count, last) is_kept = Equal(wanted, kept)
            target = Where(is_kept, same, wanted)
            repeated = Expand(wide, target) piece = Reshape(repeated, merged)
            more = SequenceInsert(so_far, piece) on = Cast<to=9>(yes) }>
        y = ConcatFromSequence<axis=1>(all)""",
        f"""int64[2] leading = {{-1, 1}}, int64[1] last = {{{last}}}, int64[4] kept = {{-1, -1, -1, -1}},
        int64[4] same = {{1, 1, 1, 1}}, int64[3] merged = {{{merged}}}""",
    )


SEQUENCES = {
    "split and picked": graph(
        "(float[n,3,4] x) => (float[?,?,?] y)",
        "s = SplitToSequence<axis=1>(x, two) a = SequenceAt(s, back) b = SequenceAt(s, zero) y = Add(a, b)",
        "int64 two = {2}",
    ),
    "split by sizes": graph(
        "(float[2,3,4] x) => (float[?,?,?] y)",
        "s = SplitToSequence<axis=-1, keepdims=0>(x, sizes) y = SequenceAt(s, one)",
        "int64[2] sizes = {3, 1}",
    ),
    "unbound and stacked": graph(
        "(float[2,3,4] x) => (float[?,?,?] y)",
        "s = SplitToSequence<axis=1, keepdims=0>(x) y = ConcatFromSequence<axis=-1, new_axis=1>(s)",
    ),
    "listed and changed": graph(
        "(float[2,3,4] x) => (float[?,?,?] y, int64 n)",
        """a = Neg(x) b = Abs(x) s = SequenceConstruct(x, a) t = SequenceInsert(s, b, back)
        u = SequenceErase(t, zero)
        v = SequenceInsert(u, x) y = ConcatFromSequence<axis=1>(v) n = SequenceLength(t)""",
    ),
    "picked at run time": graph(
        "(float[n,3,4] x) => (float[?,?,?] y)",
        """a = Neg(x) s = SequenceConstruct(x, a, x) shape = Shape(x) n = Gather(shape, zero)
        i = Sub(n, one) y = SequenceAt(s, i)""",
    ),
    "stacked by a loop": collecting("row = Gather<axis=1>(x, i) piece = Tanh(row)", "axis=1, new_axis=1", 3),
    "joined by a loop": collecting(
        "row = SequenceAt(rows, i) piece = Tanh(row)",
        "axis=-1",
        2,
        "rows = SplitToSequence<axis=1, keepdims=0>(x, one)",
    ),
}

SELECTION = "mask = Greater(y, half) found = NonZero(mask) places = Transpose<perm=[1,0]>(found)"
COUNT = "line = Reshape(mask, flat) marks = Cast<to=7>(line) count = ReduceSum(marks)"


def masked(body, mask="n,3,4", constants=""):
    return graph(f"(float[n,3,4] x, float[{mask}] y) => (float[n,3,4] z)", f"{SELECTION} {body}", constants)


MASKS = {
    "plain": masked(
        "a = GatherND(x, places) b = GatherND(y, places) c = Mul(a, b) d = Log(c) z = ScatterND(x, places, d)"
    ),
    "dynamo": masked(
        f"""a = GatherND(y, places) b = Add(a, half) {COUNT} c = Expand(b, count) d = Reshape(c, flat)
        z = ScatterND(x, places, d)"""
    ),
    "one value": masked(f"{COUNT} c = Expand(half, count) z = ScatterND(x, places, c)"),
    "rows with inner axes": masked(
        """a = GatherND(x, places) b = Softmax(a) c = CumSum(b, one) shape = Shape(c) n = Gather(shape, zero)
        numbers = Range(zero, n, one) column = Reshape(numbers, tall) size = Shape(column)
        starts = Expand(first, size)
        spots = Concat<axis=-1>(column, starts) last = Gather<axis=1>(c, back) d = ScatterND(c, spots, last)
        z = ScatterND(x, places, d)""",
        "n,3",
        "int64[2] tall = {-1, 1}",
    ),
    "rows": masked(
        """a = GatherND(x, places) b = MatMul(a, w) wide = Unsqueeze(mask, third) shape = Shape(x)
        full = Expand(wide, shape)
        all = NonZero(full) spots = Transpose<perm=[1,0]>(all) c = Reshape(b, flat) size = Shape<end=1>(spots)
        d = Slice(c, first, size, first) z = ScatterND(x, spots, d)""",
        "n,3",
        "float[4,4] w = {1, 2, 3, 4, 5, 6, 7, 8, 9, 8, 7, 6, 5, 4, 3, 2}",
    ),
}

SQUEEZE = """shape = Shape(x) size = Gather(shape, second) is_one = Equal(size, second)
    r = If(is_one) <then_branch = a () => (float[?,?,?] p) { p = Squeeze(x, second) },
                    else_branch = b () => (float[?,?,?,?] q) { q = Identity(x) }>"""
SQUEEZE_THEN_CONV = graph(
    "(float[2,n,1,4] x) => (float[2,1,4] y)", f"{SQUEEZE} y = Conv(r, w)", "float[1,1,1] w = {2}"
)
SQUEEZE_THEN_SUM = graph("(float[2,n,1,4] x) => (float y)", f"{SQUEEZE} y = ReduceSum<keepdims=0>(r)")
