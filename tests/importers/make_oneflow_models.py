"""Saves weights and a data set into the working directory, with the results that OneFlow itself gives.

NAME.npz holds the inputs as "in/NAME" and the outputs as "out/NAME".
"""

import struct
import sys
from pathlib import Path

import numpy as np
import oneflow as flow
from oneflow.core.record import record_pb2

sys.path.insert(0, str(Path(__file__).with_name("oneflow_project")))
import graphs

random = np.random.default_rng(0)


def sample(*shape):
    return random.standard_normal(shape, np.float32)


def record(name, graph, **inputs):
    results = graph(*map(flow.tensor, inputs.values()))
    results = results if isinstance(results, tuple) else [results]
    outputs = {f"out/output_{index}": result.numpy() for index, result in enumerate(results)}
    np.savez(name, **{f"in/{key}": value for key, value in inputs.items()}, **outputs)


def classifier():
    model = graphs.Classifier()
    # One step in training mode moves the running statistics away from their initial values.
    model(flow.tensor(sample(4, 3, 8, 8)) + 1)
    flow.save(model.eval().state_dict(), "classifier_weights")
    record("classifier", model, image=sample(2, 3, 8, 8))


def towers():
    graph = graphs.Towers(3)
    record("towers", graph, x=sample(5, 3), counts=random.integers(0, 9, (5, 2)))
    flow.save(graph.state_dict(), "towers_weights")


def data_set():
    """Ten records in two parts, read in four batches of three, so that the last wraps round."""
    Path("records").mkdir()
    for part in range(2):
        with open(f"records/shard-{part:03}", "wb") as file:
            for _ in range(5):
                entry = record_pb2.OFRecord()
                entry.feature["pixels"].float_list.value.extend(sample(6))
                entry.feature["label"].int32_list.value.append(random.integers(-9, 9))
                entry.feature["raw"].bytes_list.value.append(random.bytes(4))
                file.write(struct.pack("q", entry.ByteSize()) + entry.SerializeToString())
    reader = flow.nn.OFRecordReader(
        "records", batch_size=3, data_part_num=2, part_name_prefix="shard-", part_name_suffix_length=3
    )
    features = {"pixels": ((2, 3), flow.float32), "label": ((1,), flow.int64), "raw": ((4,), flow.int32)}
    decoders = {name: flow.nn.OFRecordRawDecoder(name, *form) for name, form in features.items()}
    batches = {}
    for index in range(4):
        records = reader()
        batches |= {f"{index}/{name}": decode(records).numpy() for name, decode in decoders.items()}
    np.savez("records", **batches)


flow.manual_seed(0)
for make in (classifier, towers, data_set):
    make()
