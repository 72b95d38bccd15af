"""Where trained models and their inputs come from: the hub, and the wheels of their makers."""

import functools
import io
import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import onnxruntime
from exporting import Inputs
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from PIL import Image

SENTENCE = "The quick brown fox jumps over the lazy dog, and runs into the forest."
PHONEMES = "ðə kwˈɪk bɹˈaʊn fˈɑːks dʒˈʌmps ˌoʊvɚ ðə lˈeɪzi dˈɑːɡ, ænd ɹˈʌnz ˌɪntʊ ðə fˈɔːɹɪst."  # noqa: RUF001

PIPER_VOICES = "rhasspy/piper-voices"
PIPER_VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
PIPER_RATE = 22050
SPEECH_RATE = 16000

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_DEVIATION = (0.229, 0.224, 0.225)

Floats = NDArray[np.float32]


def hub_file(repository: str, name: str) -> bytes:
    return Path(hf_hub_download(repository, name)).read_bytes()


@functools.cache
def wheel(requirement: str) -> zipfile.ZipFile:
    """Download a package without installing it, so that none of its code runs."""
    with tempfile.TemporaryDirectory() as folder:
        options = ["--quiet", "--no-deps", "--only-binary", ":all:", "--dest", folder]
        subprocess.run([sys.executable, "-m", "pip", "download", *options, requirement], check=True)
        (file,) = Path(folder).iterdir()
        return zipfile.ZipFile(io.BytesIO(file.read_bytes()))


def picture(name: str) -> Image.Image:
    """One of scikit-image's samples."""
    return Image.open(wheel("scikit-image==0.25.2").open(f"skimage/data/{name}.png")).convert("RGB")


def pixels(image: Image.Image, height: int, width: int) -> Floats:
    """A batch of one image, with its channels first and its values from 0 to 1."""
    values = np.asarray(image.resize((width, height)), np.float32) / 255
    return np.ascontiguousarray(values.transpose(2, 0, 1)[np.newaxis])


def imagenet_pixels(image: Image.Image, height: int, width: int) -> Floats:
    mean = np.array(IMAGENET_MEAN, np.float32).reshape(3, 1, 1)
    deviation = np.array(IMAGENET_DEVIATION, np.float32).reshape(3, 1, 1)
    return (pixels(image, height, width) - mean) / deviation


def piper_inputs() -> Inputs:
    """The sentence as Piper encodes it: between a start and an end, with a pad after each phoneme."""
    table = json.loads(hub_file(PIPER_VOICES, f"{PIPER_VOICE}.json"))["phoneme_id_map"]
    symbols = "_".join(f"^{PHONEMES}$")
    ids = [table[symbol][0] for symbol in symbols]
    return {
        "input": np.array([ids], np.int64),
        "input_lengths": np.array([len(ids)], np.int64),
        # Both noise scales are 0, so that two runs give the same sound.
        "scales": np.array([0, 1, 0], np.float32),
    }


@functools.cache
def speech() -> Floats:
    """The sentence as Piper speaks it, at 16 kHz."""
    session = onnxruntime.InferenceSession(hub_file(PIPER_VOICES, PIPER_VOICE))
    sound = session.run(None, piper_inputs())[0].ravel()
    places = np.arange(0, len(sound) - 1, PIPER_RATE / SPEECH_RATE)
    return np.interp(places, np.arange(len(sound)), sound).astype(np.float32)
