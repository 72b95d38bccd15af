"""Seeded random valid models, with subgraphs, functions, shared tensors, unnamed nodes and odd names."""

import random

import numpy as np
from onnx import TensorProto, helper, numpy_helper

FLOAT = TensorProto.FLOAT
NAMES = ["t", "input:0", "a/b c", "onnx::Add", "ü×", "x_fp16", "%1", "q'"]
OPSET = 13


def declared(name, element=FLOAT, shape=("N", 4)):
    return helper.make_tensor_value_info(name, element, shape)


class Body:
    """Nodes over float[N,4] tensors. Sibling subgraphs reuse names."""

    def __init__(self, rng, visible, depth, has_initializers=True, may_call=True):
        self.rng, self.visible, self.depth = rng, list(visible), depth
        self.has_initializers, self.may_call = has_initializers, may_call
        self.nodes, self.initializers, self.count = [], [], 0
        for _ in range(rng.randint(1, 9 if depth == 0 else 3)):
            self.visible.append(self.pattern(rng.choice(self.visible[-3:]), rng.choice(self.visible)))
        self.result = self.visible[-1]

    def name(self):
        self.count += 1
        return f"{NAMES[self.count % len(NAMES)]}.{self.depth}.{self.count}"

    def op(self, op, *inputs, outputs=1, **attributes):
        names = [self.name() for _ in range(outputs)]
        label = self.rng.choice(["", "node " + names[0]])
        self.nodes.append(helper.make_node(op, inputs, names, name=label, **attributes))
        return names[0] if outputs == 1 else names

    def const(self, value, dtype="int64"):
        tensor = numpy_helper.from_array(np.asarray(value, dtype), self.name())
        if not self.has_initializers or self.rng.random() < 0.4:
            return self.op("Constant", value=tensor)
        self.initializers.append(tensor)
        return tensor.name

    def weight(self, *shape):
        values = np.random.default_rng(self.rng.randint(0, 3)).uniform(0.1, 0.5, shape)
        return self.const(values, "f")

    def pattern(self, a, b):
        op, const, weight = self.op, self.const, self.weight
        choices = [
            lambda: op(self.rng.choice(["Add", "Sub", "Min", "Max"]), a, b),
            lambda: op(self.rng.choice(["Identity", "Dropout", "Neg", "Tanh", "Softmax"]), a),
            lambda: op("Add", op("Tanh", a), op("Tanh", a)),
            lambda: op("Mul", a, op("Abs", weight(4))),
            lambda: op("Mul", const(1, "f"), op("Add", a, const([0] * 4, "f"))),
            lambda: op("Add", op("MatMul", a, weight(4, 4)), self.rng.choice([b, weight(4)])),
            lambda: op("Transpose", op("Transpose", a), perm=[1, 0]),
            lambda: op("Cast", op("Cast", a, to=self.rng.choice([FLOAT, TensorProto.DOUBLE])), to=FLOAT),
            lambda: op("Expand", weight(1, 4), op("Shape", b)),
            lambda: op("Concat", *reversed(op("Split", a, outputs=2, axis=1)), axis=1),
            lambda: op("Slice", a, const([-1]), const([-9]), const([1]), const([-1])),
            lambda: op("Sub", a, op("ReduceMean", b, axes=[1])),
            lambda: self.reshapes(a, b),
            lambda: self.convolution(a),
        ]
        if self.may_call:
            choices.append(lambda: op("F", a, self.rng.choice([b, weight(1, 4)]), domain="local"))
        if self.depth < 2:
            choices += [lambda: self.branch(b), lambda: self.loop(a)]
        return self.rng.choice(choices)()

    def reshapes(self, a, b):
        op, const = self.op, self.const
        rows = op("Unsqueeze", op("Gather", op("Shape", b), const(0)), const([0]))
        cube = op("Reshape", a, op("Concat", rows, const([2, 2]), axis=0))
        wide = op("Unsqueeze", op("Unsqueeze", cube, const([1])), const([-1]))
        return op("Flatten", op("Transpose", wide, perm=[0, *self.rng.sample([1, 2, 3, 4], 4)]))

    def convolution(self, a):
        op, const, weight = self.op, self.const, self.weight
        image = op("Reshape", a, const([0, 2, 2]))
        padded = op("Pad", image, const([0, 0, 1, 0, 0, 1]), mode=self.rng.choice(["constant", "edge"]))
        conv = op("Conv", padded, weight(2, 2, 3), *[weight(2)] * self.rng.randint(0, 1))
        return op("Flatten", op("BatchNormalization", conv, *(weight(2) for _ in range(4))))

    def inner(self, *more):
        return Body(self.rng, [*self.visible, *more], self.depth + 1, self.has_initializers, self.may_call)

    def branch(self, b):
        def graph():
            body = self.inner()
            return helper.make_graph(body.nodes, "branch", [], [declared(body.result)], body.initializers)

        wide = self.op("Greater", self.op("Gather", self.op("Shape", b), self.const(1)), self.const(3))
        condition = self.rng.choice([wide, "c"]) if self.may_call else wide
        return self.op("If", condition, then_branch=graph(), else_branch=graph())

    def loop(self, a):
        step, go, state = (f"{name}.{self.depth}" for name in ("step", "go", "state"))
        body = self.inner(state)
        again = body.op("Identity", go)
        inputs = [declared(step, TensorProto.INT64, ()), declared(go, TensorProto.BOOL, ()), declared(state)]
        outputs = [declared(again, TensorProto.BOOL, ()), declared(body.result)]
        graph = helper.make_graph(body.nodes, "body", inputs, outputs, body.initializers)
        return self.op("Loop", self.const(2), self.const(True, "bool"), a, body=graph)


def random_model(seed):
    rng = random.Random(seed)
    standard = helper.make_opsetid("", OPSET)
    inside = Body(rng, ["first"], 1, has_initializers=False, may_call=False)
    result = inside.op("Add", inside.result, "second")
    function = helper.make_function("local", "F", ["first", "second"], [result], inside.nodes, [standard])
    main = Body(rng, ["x"], 0)
    outputs = dict.fromkeys([main.result, rng.choice(main.visible[1:])])
    inputs = [declared("x"), declared("c", TensorProto.BOOL, ())]
    graph = helper.make_graph(main.nodes, "g", inputs, list(map(declared, outputs)), main.initializers)
    opsets = [standard, helper.make_opsetid("local", 1)]
    model = helper.make_model(
        graph, ir_version=8, opset_imports=opsets, functions=[function], doc_string="kept"
    )
    helper.set_model_props(model, {"licence": "kept"})
    return model
