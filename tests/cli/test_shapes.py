"""Holds the inferred types against the real results that come with ONNX's backend tests."""

import re
from concurrent.futures import ThreadPoolExecutor

import onnx
from onnx import numpy_helper
from program import ask, backend_sweep, edit, write


def stored_tensor(model_path, name):
    return onnx.load_tensor(model_path.parent / "test_data_set_0" / f"{name}.pb")


def disguise(path):
    """Small inputs become constants, the others get named dimensions, and the outputs lose their types."""
    model, sizes = onnx.load(path), {}
    model.ir_version = max(model.ir_version, 4)
    for number, info in reversed(list(enumerate(model.graph.input))):
        if not info.type.HasField("tensor_type"):
            continue
        tensor = stored_tensor(path, f"input_{number}")
        if number > 0 and len(tensor.dims) <= 1:
            tensor.name = info.name
            model.graph.initializer.append(tensor)
            del model.graph.input[number]
            continue
        for dim, size in zip(info.type.tensor_type.shape.dim, tensor.dims, strict=False):
            if size > 0:
                dim.dim_param = f"d{len(sizes)}"
                sizes[dim.dim_param] = size
    tensors = {info.name: i for i, info in enumerate(model.graph.output) if info.type.HasField("tensor_type")}
    for info in model.graph.output:
        info.ClearField("type")
    return model, sizes, tensors


def size_of(dim, sizes):
    """A symbol for what the data decides says no more than a question mark."""
    if not isinstance(dim, str):
        return dim
    is_from_data = re.search(r"\b(compress|length|nms|nonzero|size|unique)\d", dim)
    return None if is_from_data else eval(dim, {}, sizes)


def judge(path):
    """For each output: wrong, partial or complete."""
    model, sizes, tensors = disguise(path)
    onnx.save(model, f"{path.parent.name}.onnx")
    nodes = ask("info", f"{path.parent.name}.onnx", "--nodes")["graphs"][0]["nodes"]
    verdicts = []
    for inferred in (t for node in nodes for t in node["output_types"] if t and t["name"] in tensors):
        stored = stored_tensor(path, f"output_{tensors[inferred['name']]}")
        real = numpy_helper.to_array(stored)
        dtype = onnx.TensorProto.DataType.Name(stored.data_type).lower()
        dtype = {"float": "float32", "double": "float64"}.get(dtype, dtype)
        shape = inferred["shape"] if inferred["shape"] is not None else [None] * real.ndim
        dims = [size_of(dim, sizes) for dim in shape]
        fits = len(dims) == real.ndim and all(d in (None, r) for d, r in zip(dims, real.shape, strict=True))
        if not fits or inferred["dtype"] not in (None, dtype):
            verdicts.append(
                f"wrong: {path.parent.name} gives {real.dtype}{real.shape}, not {inferred['type']} at {sizes}"
            )
        else:
            verdicts.append("partial" if None in dims or not inferred["dtype"] else "complete")
    return verdicts


def test_no_inferred_type_contradicts_a_real_result():
    cases = [path for path in backend_sweep(3) if path.parent.parent.name == "node"]
    with ThreadPoolExecutor(2) as pool:
        verdicts = [verdict for verdicts in pool.map(judge, cases) for verdict in verdicts]
    assert [verdict for verdict in verdicts if verdict.startswith("wrong")] == []
    assert verdicts.count("complete") > 0.8 * len(verdicts) > 0.85 * len(cases) > 0


def test_a_size_that_the_runtime_rounds_otherwise_is_unknown():
    write(
        "g (float[1,1,10,1] x) => (float[1,1,?,2] y) { y = Upsample<scales=[1.0,1.0,2.3,2.0]>(x) }", opset=7
    )
    [node] = ask("info", "in.onnx", "--nodes")["graphs"][0]["nodes"]
    assert node["output_types"][0]["shape"] == [1, 1, None, 2]


def test_what_a_loop_collects_gets_a_symbol_and_a_gap_of_the_inference_none():
    write("""g (float[?] x, int64 n, bool c) => (float[?] y, float[?] z) {
        none = SequenceEmpty()
        all = Loop(n, c, none) <body = b (int64 i, bool go, seq(float[?]) s) => (bool on, seq(float[?]) t) {
            on = Identity(go) t = SequenceInsert(s, x) }>
        joined = ConcatFromSequence<axis=0>(all) y = Concat<axis=0>(joined, joined)
        z = If(c) <then_branch = p () => (float[?] a) { a = Neg(x) },
                   else_branch = q () => (float[?] a) { a = Concat<axis=0>(x, x) }> }""")
    nodes = ask("info", "in.onnx", "--nodes")["graphs"][0]["nodes"]
    assert [node["output_types"][0]["shape"] for node in nodes[2:]] == [["length1"], ["2*length1"], [None]]


def test_sizes_that_the_data_decides_get_symbols():
    write(
        """g (float[n] x, float[?] open) => (float[?] y)
        <int64 zero = {0}, int64 one = {1}, int64 most = {99}> {
            found = NonZero(x) twice = Concat<axis=1>(found, found)
            total = ReduceSum<keepdims=0>(x) count = Cast<to=7>(total) bounded = Min(count, most)
            steps = Range(zero, bounded, one) y = Neg(open)
        }"""
    )
    nodes = ask("info", "in.onnx", "--nodes")["graphs"][0]["nodes"]
    shapes = {node["outputs"][0]: node["output_types"][0]["shape"] for node in nodes}
    assert (shapes["found"], shapes["twice"]) == ([1, "nonzero1"], [1, "2*nonzero1"])
    assert (shapes["steps"], shapes["y"]) == (["max(min(count,99),0)"], [None])
    model, _ = edit("--add-outputs", "twice", "--shape-inference")
    assert "nonzero" not in str(model.graph.output) + str(model.graph.value_info)
