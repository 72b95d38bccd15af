"""Small valid models, drawn by Hypothesis.

ONNX's schemas say which inputs, attributes and types an operator has at an opset. A recipe adds what they
leave out: how the shapes must fit. Every node is run as it is made, so the next one sees real values.
"""
