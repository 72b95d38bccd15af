"""OFRecord data sets as inputs. tests/importers holds them against OneFlow's own reader."""

import struct
from pathlib import Path

import numpy as np
import pytest
from program import refusal, scalpel, write
from wire import field, varint


def record(number):
    lists = {
        "pixels": field(2, field(1, struct.pack("<2f", number, -0.5))),
        "label": field(5, field(1, varint(-number))),
        "small": field(4, b"\x08" + varint(-number)),
        "wide": field(3, field(1, struct.pack("<d", number + 0.75))),
        "raw": field(1, field(1, bytes([number, 255]))),
    }
    body = b"".join(field(1, field(1, name), field(2, values)) for name, values in lists.items())
    return struct.pack("<q", len(body)) + body


@pytest.fixture(autouse=True)
def data_set():
    Path("set").mkdir()
    for part, numbers in enumerate([range(3), range(3, 10)]):
        Path(f"set/part-{part}").write_bytes(b"".join(map(record, numbers)))
    write(
        """g (float[n,2] pixels, int64[n] label) => (float[n,2] p, int64[n] l)
        { p = Identity(pixels) l = Neg(label) }"""
    )


def batches(*flags):
    scalpel("run", "in.onnx", "--ofrecord", "set", "--save-outputs", "out.npz", *flags)
    return dict(np.load("out.npz"))


def test_parts_are_read_in_order_and_wrap_round():
    got = batches("--ofrecord-parts", 2, "--ofrecord-batch", 4, "--ofrecord-batches", 3)
    assert [got[f"{i}/l"].tolist() for i in range(3)] == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 0, 1]]
    assert got["1/p"].tolist() == [[number, -0.5] for number in range(4, 8)]


def test_prefix_and_padding():
    Path("set/part-1").rename("set/train_000")
    assert batches("--ofrecord-prefix", "train_", "--ofrecord-suffix-length", 3)["l"].tolist() == [3]


@pytest.mark.parametrize(
    ("feature", "element", "values"),
    [
        ("raw:[2]", "uint8", [[0, 255], [1, 255]]),
        ("raw:[2]", "float", [[0, -1], [1, -1]]),
        ("small:[]", "int64", [0, -1]),
        ("wide:[1]:int32", "int32", [[0], [1]]),
        ("wide:[1,1]:float64", "double", [[[0.75]], [[1.75]]]),
    ],
)
def test_each_kind_of_list_is_cast(feature, element, values):
    write(f"g ({element}[] x) => ({element}[] y) {{ y = Identity(x) }}")
    assert batches("--ofrecord-batch", 2, "--ofrecord-feature", f"x={feature}")["y"].tolist() == values


def test_a_shuffle_follows_its_seed_and_its_buffer():
    def order(seed, buffer):
        flags = ["--ofrecord-parts", 2, "--ofrecord-batch", 7, "--seed", seed, "--ofrecord-shuffle", buffer]
        got = batches(*flags)
        assert got["p"][:, 0].tolist() == got["l"].tolist()
        return got["l"].tolist()

    assert order(1, 3) == order(1, 3) != order(2, 3)
    assert len(set(order(1, 3))) == 7
    assert all(number < position + 3 for position, number in enumerate(order(1, 3)))
    assert order(1, 1) == list(range(7))


def test_faults_are_named():
    def message(*flags):
        return refusal("run", "in.onnx", "--ofrecord", "set", *flags)

    assert "no part 'set/part-2'" in message("--ofrecord-parts", 3)
    assert "no feature 'image', but 'pixels', 'label'" in message("--ofrecord-feature", "pixels=image")
    assert "2 values, which do not fill the shape 3" in message("--ofrecord-feature", "pixels=pixels:[3]")
    assert "uint8 cannot hold" in message("--ofrecord-batch", 2, "--ofrecord-feature", "label=label:uint8")
    assert "Did you mean 'pixels'" in message("--ofrecord-feature", "pixel=pixels")
    for tail in [record(1)[:-1], b"\x01\x00"]:
        Path("set/part-0").write_bytes(record(0) + tail)
        assert "record 1 of 'set/part-0' is truncated" in message()
    Path("set/part-0").write_bytes(b"")
    assert "holds no records" in message()
