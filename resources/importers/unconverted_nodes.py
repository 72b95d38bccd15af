"""Finds the nodes that a converter gave up on. Both converters only log them, and leave them in the graph."""

import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import onnx
from import_request import Report, cause, listing

DOMAIN = "scalpel.unconverted"

# The converters' optimisers go by type alone, and would take TensorFlow's Cast for ONNX's.
DISGUISE = "Unconverted_"

Handler = Callable[..., None]


def graphs_in(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from graphs_in(attribute.g)


class HandlerWatch:
    """Wraps a converter's handlers, to mark each node that has none or whose handler throws."""

    def __init__(self, type_field: str) -> None:
        self.type_field = type_field
        self.reasons: dict[str, str] = {}

    def wrap(self, operator: str, handler: Handler | None) -> Handler:
        def watched(graph: Any, node: Any, **options: Any) -> None:
            if handler:
                try:
                    return handler(graph, node, **options)
                except Exception as error:
                    traceback.print_exc()
                    self.reasons[node.name] = cause(error)
            setattr(node, self.type_field, DISGUISE + operator.removeprefix(DISGUISE))
            node.domain = DOMAIN

        return watched

    def flag(self, model: onnx.ModelProto, report: Report) -> bool:
        """Moves the marked nodes to their domain, and reports them. Returns whether there were any."""
        opset = next(entry.version for entry in model.opset_import if not entry.domain)
        standard = {s.name for s in onnx.defs.get_all_schemas_with_history() if s.since_version <= opset}
        names = defaultdict(list)
        for graph in graphs_in(model.graph):
            for node in graph.node:
                # Some handlers do nothing, and count on a later step that may never come.
                if node.op_type.startswith(DISGUISE) or not (node.domain or node.op_type in standard):
                    node.op_type, node.domain = node.op_type.removeprefix(DISGUISE), DOMAIN
                    reason = self.reasons.get(node.name)
                    names[node.op_type].append(f"'{node.name}'" + (f": {reason}" if reason else ""))
        if names:
            model.opset_import.append(onnx.helper.make_opsetid(DOMAIN, 1))
            operators = (f"{operator} ({listing(nodes, 3)})" for operator, nodes in sorted(names.items()))
            report.fault(f"These operators were not converted at opset {opset}: {listing(operators)}.")
        return bool(names)

    def explain(self, error: Exception) -> str:
        """A handler that throws halfway can break the graph, and then it is the real cause of the error."""
        nodes = (f"'{name}' ({reason})" for name, reason in self.reasons.items())
        earlier = (
            f" Before that, these nodes were not converted: {listing(nodes, 3)}." if self.reasons else ""
        )
        return f"The converter failed: {cause(error)}.{earlier}"
