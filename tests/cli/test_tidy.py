import numpy as np
from program import ask, edit, refusal, run, write


def test_cleanup_follows_captures_and_calls():
    write("""<ir_version: 8, opset_import: ["" : 17, "l" : 1]>
        g (bool c, float[2] x, float[2] idle) => (float[2] y) <float[2] w = {1, 2}, float[2] spare = {3, 4}> {
            captured = Add(x, w)
            dead = l.Unused(spare)
            y = If(c) <then_branch = p () => (float[2] r) { waste = Abs(dead) r = l.Used(captured) },
                       else_branch = q () => (float[2] r) { r = Identity(x) }> }
        <domain: "l", opset_import: ["" : 17]> Used (a) => (b) { b = Neg(a) }
        <domain: "l", opset_import: ["" : 17]> Unused (a) => (b) { b = Neg(a) }""")
    result, _ = edit("--cleanup")
    assert ask("info", "out.onnx")["operators"] == {"Add": 1, "Identity": 1, "If": 1, "Neg": 1, "l.Used": 1}
    assert [tensor.name for tensor in result.graph.initializer] == ["w"]
    assert run("out.onnx", c=True, x=np.ones(2, "f"), idle=np.ones(2, "f"))["y"].tolist() == [-2, -3]
    assert edit("--cleanup", source="out.onnx")[0] == result


def test_toposort_sees_what_subgraphs_read():
    write("""g (bool c, float[2] x) => (float[2] y) {
        y = If(c) <then_branch = p () => (float[2] r) { r = Neg(u) u = Abs(t) },
                   else_branch = q () => (float[2] r) { r = Neg(x) }>
        t = Relu(x) }""")
    assert [node.op_type for node in edit("--toposort")[0].graph.node] == ["Relu", "If"]


def test_a_cycle_cannot_be_sorted():
    write("g (float[2] x) => (float[2] y) { t = Add(x, y) y = Neg(t) }")
    assert "cycle" in refusal("edit", "in.onnx", "-o", "out.onnx", "--toposort")


def test_stored_shapes_replace_stale_ones():
    write("g (float[N,3] x) => (float[rows,?] y) <float[7] t> { t = Concat<axis=0>(x, x) y = Neg(t) }")
    result, _ = edit("--shape-inference")
    shapes = [info.type.tensor_type.shape.dim for info in (*result.graph.value_info, *result.graph.output)]
    assert [[dim.dim_param or dim.dim_value for dim in dims] for dims in shapes] == [["2*N", 3], ["rows", 3]]
