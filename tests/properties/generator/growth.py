"""Which node comes next."""

from functools import cache

from .call import DOMAINS, KERNELS, add_operator, schema_at
from .idioms import IDIOMS

# What exporters put between the layers, and the passes rewrite most.
GLUE = """Shape Shape Reshape Transpose Add Mul Cast Slice Gather Squeeze Unsqueeze Concat Identity Expand
    Flatten MatMul Conv BatchNormalization Pad Div If""".split()  # noqa: SIM905
OPSETS = range(7, 26)
ML_OPSETS = range(1, 6)


def is_run_by_runtime(op):
    """It has a kernel, or a function body that the runtime puts in its place."""
    schema = schema_at(op, OPSETS[-1], ML_OPSETS[-1])
    has_body = schema is not None and (schema.has_function or schema.has_context_dependent_function)
    return bool(KERNELS[op]) or has_body or op == "Constant"


OPERATORS = sorted(filter(is_run_by_runtime, DOMAINS))


@cache
def operators_at(opset, ml_opset):
    return [op for op in OPERATORS if schema_at(op, opset, ml_opset)]


def grow(scope, op=None):
    """Adds this operator, or any, and returns its results. Raises Unfit if it does not run."""
    if op is None and scope.choose.chance(10):
        return scope.choose.pick(IDIOMS)(scope)
    if op is None:
        is_any = scope.choose.chance(40)
        op = scope.choose.pick(operators_at(scope.parts.opset, scope.parts.ml_opset) if is_any else GLUE)
    return add_operator(scope, op)
