"""Saves small models into the working directory, with the results that TensorFlow itself gives.

NAME.npz holds the inputs as "in/NAME" and the outputs as "out/NAME". counts.json holds operator counts.
"""

import json
from collections import Counter
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
import tf_keras
from google.protobuf import text_format
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

v1 = tf.compat.v1
random = np.random.default_rng(0)
counts = {}


def sample(*shape):
    return random.standard_normal(shape, np.float32)


def record(name, inputs, outputs):
    arrays = {f"in/{key}": value for key, value in inputs.items()}
    np.savez(name, **arrays, **{f"out/{key}": np.asarray(value) for key, value in outputs.items()})


def count(name, graph_defs):
    total = Counter()
    for graph in graph_defs:
        functions = {function.signature.name: function.node_def for function in graph.library.function}
        for nodes in [graph.node, *functions.values()]:
            total.update(node.op for node in nodes if node.op not in functions)
    counts[name] = total


def count_saved_model(name):
    saved = SavedModel.FromString(Path(name, "saved_model.pb").read_bytes())
    Path(f"{name}_text").mkdir()
    Path(f"{name}_text/saved_model.pbtxt").write_text(text_format.MessageToString(saved))
    for form in (name, f"{name}/saved_model.pb", f"{name}_text"):
        count(form, [meta_graph.graph_def for meta_graph in saved.meta_graphs])


def save_graphdef(name, graph_def):
    for form in (f"{name}.pb", f"{name}.pbtxt"):
        tf.io.write_graph(graph_def, ".", form, as_text=form.endswith("txt"))
        count(form, [graph_def])


class Network(tf.Module):
    def __init__(self):
        self.kernel = tf.Variable(sample(3, 3, 3, 16))

    @tf.function(input_signature=[tf.TensorSpec([None, None, None, 3], name="image")])
    def features(self, image):
        pooled = tf.reduce_mean(tf.nn.relu(tf.nn.conv2d(image, self.kernel, 1, "SAME")), [1, 2])
        doubled = tf.while_loop(lambda i, _: i < 3, lambda i, x: (i + 1, x + tf.tanh(x)), (0, pooled))[1]
        return {"pooled": pooled, "looped": doubled}

    @tf.function(input_signature=[tf.TensorSpec([2], name="b"), tf.TensorSpec([2], name="a")])
    def difference(self, b, a):
        return {"difference": a - b}


def saved_model():
    network = Network()
    signatures = {"serving_default": network.features, "difference": network.difference}
    tf.saved_model.save(network, "saved", signatures)
    count_saved_model("saved")
    image, a, b = sample(2, 6, 5, 3), sample(2), sample(2)
    record("saved", {"image": image}, network.features(image))
    record("difference", {"a": a, "b": b}, network.difference(b, a))


def unconvertible():
    """Lgamma, in a branch, and Bitcast have no handler. That of FakeQuant throws unless it has 8 bits."""

    @tf.function(input_signature=[tf.TensorSpec([4], name="x")])
    def function(x):
        branch = tf.cond(tf.reduce_sum(x) > 0, lambda: tf.math.lgamma(x, "hidden"), lambda: -x)
        return {"y": branch, "z": tf.bitcast(x, tf.int32, "bits")}

    tf.saved_model.save(tf.Module(), "unconvertible", function)
    count_saved_model("unconvertible")
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [4], "x")
        tf.identity(tf.quantization.fake_quant_with_min_max_args(x, num_bits=4, name="four_bits"), "y")
    save_graphdef("throwing", graph.as_graph_def())


def first_generation():
    """A SavedModel with two meta graphs, and a frozen graph with Switch and Merge."""
    v1.disable_control_flow_v2()
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [1, 4], "x")
        hidden = tf.tanh(x @ v1.Variable(sample(4, 4), use_resource=False), "hidden")
        looped = tf.while_loop(lambda i, _: i < 3, lambda i, h: (i + 1, tf.sin(h)), (0, hidden))[1]
        y = tf.identity(tf.cond(x[0, 0] > 0, lambda: looped + 1, lambda: -looped), "y")
        session.run(v1.global_variables_initializer())
        save_graphdef("unfrozen", session.graph_def)
        save_graphdef("v1", v1.graph_util.convert_variables_to_constants(session, session.graph_def, ["y"]))
        builder = v1.saved_model.Builder("tagged")
        signature = v1.saved_model.predict_signature_def({"features": x}, {"score": hidden})
        builder.add_meta_graph_and_variables(session, ["train"])
        builder.add_meta_graph(["serve", "edge"], {"predict": signature})
        builder.save()
        feed = sample(1, 4)
        record("v1", {"x:0": feed}, {"y:0": session.run(y, {x: feed})})
        record("tagged", {"features": feed}, {"score": session.run(hidden, {x: feed})})
    v1.enable_control_flow_v2()
    count_saved_model("tagged")


def frozen_graph():
    weight = tf.Variable(sample(4, 3))

    @tf.function
    def function(x):
        hidden = tf.tanh(x, "hidden")
        return tf.cumsum(tf.nn.softmax(hidden @ weight), axis=1, name="y")

    frozen = convert_variables_to_constants_v2(function.get_concrete_function(tf.TensorSpec([1, 4])))
    save_graphdef("frozen", frozen.graph.as_graph_def(add_shapes=True))
    x = sample(5, 4)
    record("frozen_inner", {"hidden:0": np.tanh(x)}, {"y:0": function(x)})


def keras_3():
    layers = keras.layers
    image, extra = keras.Input((8, 8, 3), name="image"), keras.Input((4,), name="extra")
    hidden = layers.BatchNormalization()(layers.Conv2D(4, 3, activation="relu")(image))
    hidden = layers.Dropout(0.5)(layers.GlobalAveragePooling2D()(hidden)) + extra
    outputs = [layers.Dense(3, "softmax", name="kind")(hidden), layers.Dense(2, name="box")(hidden)]
    model = keras.Model([image, extra], outputs)
    model.save("functional.keras")
    feed = {"image": sample(2, 12, 10, 3), "extra": sample(2, 4)}
    model.input_spec = None
    record("functional", feed, dict(zip(["kind", "box"], model(list(feed.values())), strict=True)))

    model = keras.Sequential([keras.Input((5, 3), name="steps"), layers.LSTM(4), layers.Dense(2, name="y")])
    model.save("sequential.h5")
    steps = sample(2, 5, 3)
    record("sequential", {"steps": steps}, {"y": model(steps)})
    keras.Sequential([keras.Input((2,)), layers.Lambda(lambda x: x + 1)]).save("lambda.h5")


def keras_2():
    """Keras 3 reads neither this DepthwiseConv2D nor the layer that the multiplication becomes."""
    image = tf_keras.Input((6, 6, 3), name="image")
    hidden = tf_keras.layers.Flatten()(tf_keras.layers.DepthwiseConv2D(3)(image) * 2)
    model = tf_keras.Model(image, tf_keras.layers.Dense(2, name="y")(hidden))
    model.save("legacy.h5")
    feed = sample(2, 6, 6, 3)
    record("legacy", {"image": feed}, {"y": model(feed)})


def tflite():
    kernel = sample(3, 3, 3, 4)
    function = tf.function(lambda image: tf.nn.relu(tf.nn.conv2d(image, kernel, 1, "SAME")))
    concrete = function.get_concrete_function(tf.TensorSpec([None, 6, 6, 3]))
    Path("lite.tflite").write_bytes(tf.lite.TFLiteConverter.from_concrete_functions([concrete]).convert())
    interpreter = tf.lite.Interpreter("lite.tflite")
    interpreter.allocate_tensors()
    (source,), (result,) = interpreter.get_input_details(), interpreter.get_output_details()
    image = sample(1, 6, 6, 3)
    interpreter.set_tensor(source["index"], image)
    interpreter.invoke()
    record("lite", {source["name"]: image}, {result["name"]: interpreter.get_tensor(result["index"])})

    concrete = tf.function(lambda x: tf.bitcast(x, tf.int32)).get_concrete_function(tf.TensorSpec([4]))
    Path("bitcast.tflite").write_bytes(tf.lite.TFLiteConverter.from_concrete_functions([concrete]).convert())


keras.utils.set_random_seed(0)
for make in (saved_model, unconvertible, first_generation, frozen_graph, keras_3, keras_2, tflite):
    make()
Path("counts.json").write_text(json.dumps(counts))
