#!/usr/bin/env python3
"""Writes onnxruntime.json beside this script, from the CPU kernels of the installed ONNX Runtime."""

import json
from collections import defaultdict
from itertools import groupby
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
from onnxruntime.capi import _pybind_state as runtime

OPEN_END = 2**31 - 1
CONTAINERS = {"seq": "sequence", "optional": "optional", "map": "map", "sparse_tensor": "sparse"}
ELEMENTS = {"float": "float32", "double": "float64"}

Types = tuple[str, ...]
# For the inputs and for the outputs: each constrained operand, with its types.
Form = tuple[tuple[tuple[str, Types], ...], ...]


def type_names(spellings: list[str]) -> Types:
    names = set()
    for spelling in spellings:
        kind, _, inner = spelling[:-1].partition("(")
        names.add(CONTAINERS.get(kind) or ELEMENTS.get(inner, inner))
    # Where a float16 kernel is missing, the runtime puts casts around the float32 one.
    return tuple(sorted(names | ({"float16"} if "float32" in names else set())))


def serves(kernel: Any, since: int) -> bool:
    first, last = kernel.version_range
    return bool(first == since or first < since <= last < OPEN_END)


def form_of(kernel: Any, schema: Any) -> Form:
    constraints = kernel.type_constraints
    return tuple(
        tuple(
            (str(slot), type_names(constraints[operand.typeStr]))
            for slot, operand in enumerate(operands)
            if operand.typeStr in constraints and operand.isHomogeneous
        )
        for operands in (schema.inputs, schema.outputs)
    )


def merged(forms: set[Form]) -> list[Form]:
    """Most operators have one kernel for each type, and those become a single form."""
    by_rest: dict[Form, set[str]] = defaultdict(set)
    for form in forms:
        first = next((types for side in form for _, types in side), ())
        rest = tuple(tuple((slot, () if types == first else types) for slot, types in side) for side in form)
        by_rest[rest].update(first)
    return sorted(
        tuple(tuple((slot, types or tuple(sorted(joined))) for slot, types in side) for side in rest)
        for rest, joined in by_rest.items()
    )


def is_function(name: str, domain: str, opset: int) -> bool:
    if not onnx.defs.has(name, opset, domain):
        return False
    schema: Any = onnx.defs.get_schema(name, opset, domain)
    return bool(schema.has_function or schema.has_context_dependent_function)


def forms_at(opset: int, schemas: list[Any], kernels: list[Any]) -> list[Form]:
    known = [schema for schema in schemas if schema.since_version <= opset]
    if not known:
        return []
    schema = max(known, key=lambda candidate: candidate.since_version)
    if schema.deprecated:
        return []
    # Without a kernel the runtime expands a function, and then the types depend on its body.
    if schema.name == "Constant" or is_function(schema.name, schema.domain, opset):
        return [((), ())]
    return merged({form_of(kernel, schema) for kernel in kernels if serves(kernel, schema.since_version)})


def newest_ir_version() -> int:
    def loads(version: int) -> bool:
        text = f'<ir_version: {version}, opset_import: ["": 17]> g (float x) => (float y) {{ y = Relu(x) }}'
        try:
            onnxruntime.InferenceSession(onnx.parser.parse_model(text).SerializeToString())
        except runtime.Fail:
            return False
        return True

    return max(version for version in range(8, 40) if loads(version))


def make_table() -> str:
    schemas, kernels = defaultdict(list), defaultdict(list)
    newest: dict[str, int] = defaultdict(int)
    for schema in runtime.get_all_operator_schema():
        schemas[schema.domain, schema.name].append(schema)
    for kernel in runtime.get_all_opkernel_def():
        if kernel.provider == "CPUExecutionProvider":
            kernels[kernel.domain, kernel.op_name].append(kernel)
            newest[kernel.domain] = max(newest[kernel.domain], kernel.version_range[0])

    type_sets: dict[Types, str] = {}

    def short(types: Types) -> str | Types:
        return types if len(types) < 4 else type_sets.setdefault(types, f"set{len(type_sets)}")

    operators = defaultdict(list)
    for (domain, name), versions in sorted(schemas.items()):
        opsets = range(1, newest.get(domain, 0) + 1)
        by_opset = {opset: forms_at(opset, versions, kernels[domain, name]) for opset in opsets}
        for forms, run in groupby(opsets, by_opset.__getitem__):
            span = list(run)
            for form in forms:
                entry: dict[str, Any] = {"opsets": [span[0], span[-1]]}
                for key, side in zip(("inputs", "outputs"), form, strict=True):
                    if side:
                        entry[key] = {slot: short(types) for slot, types in side}
                operators[f"{domain}::{name}" if domain else name].append(entry)

    head = {
        "name": "ONNX Runtime",
        "version": onnxruntime.__version__,
        "source": "The CPU provider's kernel registry, read by make_onnxruntime_table.py",
        "ir_version": newest_ir_version(),
        "opsets": {domain or "ai.onnx": [1, version] for domain, version in sorted(newest.items())},
    }

    def lines(entries: dict[str, Any]) -> str:
        return ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())

    sets = {name: types for types, name in type_sets.items()}
    sections = [f'"type_sets": {{\n{lines(sets)}\n}}', f'"operators": {{\n{lines(operators)}\n}}']
    return "{\n" + ",\n".join([lines(head), *sections]) + "\n}\n"


if __name__ == "__main__":
    Path(__file__).with_name("onnxruntime.json").write_text(make_table())
