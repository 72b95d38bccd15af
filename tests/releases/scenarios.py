"""What record.py has a release do. Add to it when a release gains an edit, a key, a command or a flag."""

from typing import Any

Step = dict[str, Any]

HEADER = '<ir_version: 8, opset_import: ["" : 17], producer_name: "old", metadata_props: ["old" : "1"]>'
RANGE = """g (int64 n) => (int64[?] y, int64 twice) <int64 zero = {0}, int64 one = {1}>
           { y = Range(zero, n, one) twice = Add(n, n) }"""

MODELS = {
    "chain": HEADER
    + """g (float[N,4] x, float[4] gain, float[4] shift, bool c) => (float[N,4] y)
         <float[4] w = {1, -2, 3, 4}, float[4] v = {1, 1, 2, 2}, float[4] u = {2, 3, 2, 3}> {
           [first] a = Mul(x, w) b = Add(a, shift) d = Mul(gain, b) e = Sin(d) f = Add(e, v)
           h = If(c) <then_branch = p () => (float[N,4] t) { t = Neg(f) },
                      else_branch = q () => (float[N,4] s) { s = Abs(f) }>
           i = Mul(h, u) j = Selu<gamma = 2.0>(i) k = Cos(j) y = Add(k, e) }""",
    "constants": HEADER
    + """g (float[2,4] x) => (float[2,4] y) <float[4] w = {1, 2, 3, 4}, int64[2] wide = {2, 4}> {
           a = Neg(w) b = Abs(a) big = Expand(w, wide) s = Shape(x) r = Reshape(x, s)
           [sum] c = Add(r, b) d = Mul(c, big) e = Identity(d) f = Sin(e) h = Cos(f) y = Tanh(h) }""",
    "untidy": HEADER
    + """g (float[N,M] x, float[1] w = {2}) => (float[N,M] y) <int32[9] a> {
           [same] b = Mul(a, w) [same] a = Neg(x) idle = Exp(x) y = Abs(b) }""",
    "fixed": HEADER
    + """g (float[1,3,4,4] x) => (float[1,48] y) <int64[2] s = {1, 48}> { a = Relu(x) y = Reshape(a, s) }""",
    "open": HEADER + "g (float[2] x) => (float[2] y) { a = Neg(x) b = Abs(a) y = Add(b, x) }",
    "range": HEADER + RANGE,
    "range_11": '<ir_version: 6, opset_import: ["" : 11]>' + RANGE,
    "tile_8": """<ir_version: 4, opset_import: ["" : 8]>
                 g (int64[1] n) => (float[?] y) <float[1] x = {1}> { y = Tile(x, n) }""",
}
BOUNDED = ["range", "range_11", "tile_8"]  # One for each form of a bound.

# By name: the model, and the steps.
RECIPES: dict[str, tuple[str, list[Step]]] = {
    "wires": ("chain", [
        {"edit": "take_branch", "node": "h", "branch": "else"},
        {"edit": "bypass", "nodes": "d", "input": 1},
        {"edit": "attributes", "node": "j", "set": "alpha=0.5", "remove": "gamma"},
        {"edit": "insert", "tensor": "e", "readers": "y", "op": "Gemm", "attributes": "transB=1",
         "inputs": ["e", "float[4,4] {1,0,0,0, 2,1,0,0, 0,0,1,0, 0,0,3,1}"]},
        {"edit": "replace", "nodes": "k", "op": "Elu", "attributes": "alpha=2", "inputs": "j"},
        {"edit": "connect", "node": "i", "input": 1, "tensor": "w"},
    ]),
    "custom": ("open", [
        {"edit": "insert", "tensor": "a", "op": "Gelu", "domain": "com.microsoft"},
        {"edit": "replace", "nodes": "b", "op": "QuickGelu", "domain": "com.microsoft"},
    ]),
    "weights": ("chain", [
        {"edit": "weight", "tensor": "w", "values": "2=0.5"},
        {"edit": "weight", "tensor": "v", "file": "array.npy"},
        {"edit": "make_input", "tensor": "u", "keep_default": True},
        {"edit": "make_weight", "tensor": "gain", "value": "[2, 2, 1, 1]"},
        {"edit": "make_weight", "tensor": "shift", "file": "array.npy"},
    ]),
    "presets": ("chain", [
        {"edit": "split", "tensor": "a", "parts": 3, "axis": 1},
        {"edit": "clone", "tensor": "b", "copies": 3},
        {"edit": "concat", "tensors": ["a", "b"], "axis": 1},
        {"edit": "sum", "tensors": ["d", "e"]},
        {"edit": "connect_output", "output": "y", "tensor": "j"},
    ]),
    "cuts": ("chain", [
        {"edit": "extract", "inputs": "b", "outputs": "k", "keep_inputs": True},
        {"edit": "delete", "nodes": "j", "downstream": True},
        {"edit": "delete", "nodes": "e"},
        {"edit": "declare_input", "input": "e:float32:[N,4]"},
    ]),
    "names": ("chain", [
        {"edit": "outputs", "replace": ["e", "y", "k"], "add": "a", "exclude": "k",
         "types": "a:float32:[3,4]"},
        {"edit": "rename", "names": "x=input:0", "nodes": "a=scale", "dimensions": "N=rows"},
        {"edit": "rename", "names": {"hex": b"b=\xff".hex()}},
        {"edit": "rename", "names": {"hex": b"\xff=back".hex()}},
        {"edit": "metadata", "description": "A chain.", "producer": "new", "producer_version": "2",
         "graph_name": "chain", "set": "new=2", "remove": "old"},
    ]),
    "tidy": ("untidy", [
        {"edit": "toposort"}, {"edit": "unique_names"}, {"edit": "cleanup"}, {"edit": "freeze_initializers"},
        {"edit": "drop_stale_types"},
    ]),
    "shapes": ("open", [
        {"edit": "opset", "opsets": "18"},
        {"edit": "inputs", "inputs": "x:[rows,columns]"},
        {"edit": "pin", "sizes": "columns=5"},
        {"edit": "store_shapes"},
    ]),
    "batch": ("fixed", [{"edit": "batch", "size": "N"}]),
    "fold": ("constants", [{"edit": "fold", "passes": 1, "keep_shapes": True, "size_threshold": 16}]),
    "fold_only": ("constants", [{"edit": "fold", "only": "a"}]),
    "simplify": ("constants", [{"edit": "simplify", "keep_shapes": True, "size_threshold": 16}]),
    "fp16": ("constants", [
        {"edit": "fp16", "exclude_ops": "Sin", "exclude_nodes": "su*", "exclude_tensors": "h",
         "calibrated": "y", "io": True},
    ]),
    "bound": ("range", [{"edit": "bound", "bounds": "n:2", "all_readers": True}]),
    "unbound": ("range.bounded", [{"edit": "unbound", "tensors": "n"}]),
}  # fmt: skip

# Every key that a table may have, each set so that it refuses something in TABLE_MODEL or lets it pass.
TABLE_MODEL = """<ir_version: 8, opset_import: ["" : 17, "l" : 1]>
    g (float[N,4] x, int64 n, double[2] d, uint8[2] u, bool c)
        => (float[?] y, int64[?] r, double[2] e, float[2] f)
    <int64 zero = {0}, int64 one = {1}, int64[1] flat = {-1}, float low = {0}, int64[1] two = {2}> {
      [neg] e = Neg(d) [cast] f = Cast<to = 1>(u) [range] r = Range(zero, n, one) [abs] v = Abs(u)
      [relu] a = Relu(x) [sin] b = Sin(a) [cos] h = Cos(b) [tanh] i = Tanh(h) [exp] j = Exp(i)
      [softmax] k = Softmax<axis = 0>(j) [mul] m = Mul(k, x) [add] o = Add(m, x) [clip] p = Clip(o, low)
      [call] q = l.F(p) [topk] s, t = TopK(q, two) [sign] z = Sign(s) [reshape] y = Reshape(z, flat)
      [if] w = If(c) <then_branch = g1 () => (float[N,4] w1) { [then] w1 = Identity(x) },
                      else_branch = g2 () => (float[2] w2) { [else] w2 = Identity(f) }> }
    <domain: "l", opset_import: ["" : 17]> F (in) => (out) { [inner] out = Identity(in) }"""
TABLE = {
    "name": "Our NPU", "version": "2.1", "source": "Its manual", "comment": "Allowed anywhere.",
    "ir_version": 7, "opsets": {"ai.onnx": [11, 16]}, "type_sets": {"real": ["float32", "float16"]},
    "types": ["real", "int64", "bool"], "boundary_types": ["uint8"], "narrowed_types": {"float64": "float32"},
    "needs_bounds": True, "needs_static_shapes": True, "takes_functions": False,
    "operators": {
        "Neg": {}, "Cast": {}, "Range": {}, "Abs": {}, "Identity": {},
        "Relu": [{"types": ["float16"]}, {"types": ["int8"]}],
        "Sin": {"opsets": [18, 21]},
        "Cos": {"inputs": {"0": {"rank": [3, 4]}}},
        "Tanh": {"outputs": {"output": {"types": ["float16"]}}},
        "Exp": {"inputs": {"input": {"fixed_axes": [0]}}},
        "Softmax": {"attributes": {"axis": [1]}},
        "Mul": {"inputs": {"B": {"stored": True}}},
        "Add": {"inputs": {"B": {"constant": True}}},
        "Clip": {"inputs": {"min": {"absent": True}}},
        "TopK": {"inputs": {"K": {"values": 1}}},
        "Reshape": {},
        "If": {"equal_branch_ranks": True},
    },
}  # fmt: skip

TENSORFLOW_GRAPH = """node { name: "x" op: "Placeholder" }
node { name: "y" op: "Relu" input: "x" }
node { name: "z" op: "Unheard" input: "y" }
"""
TENSORFLOW_TABLE = {"opsets": {"1": ["Placeholder"], "13": ["Relu"]}}

# Together these use every flag, but for those of `import`, which needs a framework.
CALLS = """
--version
--describe man
chain.onnx --screenshot out.png --theme dark --expand-all --ignore-external-data
info chain.onnx
info chain.onnx --nodes --json
info external.onnx --json --external-data-dir .
info external.onnx --ignore-external-data
info absent.onnx
info chain.onnx --no-such-flag
bounds range.onnx --json
bounds range.bounded.onnx --json
check chain.onnx --target onnxruntime
check untidy.onnx --json
check range.onnx --target tensorrt --json
check table.onnx --target table.json --json
edit chain.onnx -o out.onnx --recipe wires.recipe.json --save-recipe out.json
edit open.onnx --output out.onnx --opset 18 --override-input-shapes x:[N] --set-dim N=3 --shape-inference
edit fixed.onnx -o out.onnx --batch N --no-shape-inference --strict
edit chain.onnx -o out.onnx --outputs e y --add-outputs a --exclude-outputs y --output-type a:float32:[3,4]
edit open.onnx -o out.onnx --outputs mark all --rename x=input
edit constants.onnx -o out.onnx --fold-constants --num-passes 1 --no-fold-shapes --fold-size-threshold 1K
edit constants.onnx -o out.onnx --fold-constants --fold-only a --partitioning basic
edit constants.onnx -o out.onnx --simplify --verify --rtol 1e-3 --atol 1e-3
edit range.onnx -o out.onnx --set-unbounded-dds-upper-bound 5 --bound-all-readers
edit range.onnx -o out.onnx --set-unbounded-dds-upper-bound n:2 --verify --val-range n:[8,9]
edit range.bounded.onnx -o out.onnx --remove-bounds n
edit constants.onnx -o out.onnx --fp-to-fp16 --fp16-exclude-ops Sin --fp16-exclude-nodes sum --fp16-io
edit constants.onnx -o out.onnx --fp-to-fp16 --fp16-exclude-tensors h --fp16-calibrate
edit untidy.onnx -o out.onnx --toposort --unique-names --cleanup --freeze-initializers --drop-stale-shapes
edit chain.onnx -o out.onnx --save-external-data weights.bin --external-data-size-threshold 1
edit chain.onnx -o out.onnx --save-external-data --no-save-all-tensors-to-one-file
edit external.onnx -o out.onnx --inline-data
edit chain.onnx -o out.onnx --add-outputs absent
extract chain.onnx -o out.onnx --inputs b:auto:auto --outputs e --keep-inputs
render chain.onnx -o out.json
render chain.onnx -o out.svg --graph h.then_branch --attributes --names --theme dark --expand-all
render chain.onnx -o out.pdf
run chain.onnx --seed 1 --distribution normal --sample-dim N=2 --save-outputs out.npz
run chain.onnx --load-inputs gain=array.npy --val-range x:[1,2]
run fixed.onnx --load-inputs image.ppm --image-size 4x4 --image-layout nchw --image-scale imagenet
run chain.onnx --ofrecord . --ofrecord-feature x=row:[4]:float32 --ofrecord-parts 1 --ofrecord-prefix records-
  --ofrecord-suffix-length 2 --ofrecord-batch 1 --ofrecord-batches 2 --ofrecord-shuffle 2
run case
compare constants.onnx simplify.onnx --rtol 1e-3 --atol 1e-3 --json
compare open.onnx custom.onnx --json
diff chain.onnx chain.onnx
diff chain.onnx wires.onnx --json
testcase constants.onnx -o out --gradients
tf-ops graph.pbtxt --json
tf-ops graph.pbtxt --opset 12 --ops-table operators.json --strict --json
"""
