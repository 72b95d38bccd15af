import shutil
from pathlib import Path

import pytest
from program import ROOT, SAMPLES, edit, refusal, scalpel, write

MODEL = "g (float[2] x) => (float[2] y) { hidden = Relu(x) y = Neg(hidden) }"
REPLAY = ("edit", "in.onnx", "-o", "out.onnx", "--recipe", "r.json")


def test_a_replay_gives_the_same_bytes():
    shutil.copy(SAMPLES / "speech.onnx", "in.onnx")
    flags = "--opset 18 --add-outputs mel --simplify --set-unbounded-dds-upper-bound 99 --fp-to-fp16"
    edit(*flags.split(), "--rename", "audio=wave", "--save-recipe", "r.json", target="first.onnx")
    scalpel(*REPLAY)
    assert Path("out.onnx").read_bytes() == Path("first.onnx").read_bytes()


def test_a_stored_recipe_of_format_1_replays():
    shutil.copy(SAMPLES / "speech.onnx", "in.onnx")
    model, _ = edit("--recipe", ROOT / "tests/cli/format_1.recipe.json")
    assert [output.name for output in model.graph.output] == ["wave", "mel"]


@pytest.mark.parametrize("prefix", [b"", b"\xef\xbb\xbf"])
def test_a_recipe_typed_by_hand(prefix):
    write(MODEL)
    text = b'{\r\n "steps": [ // why\r\n {"add": "hidden", "edit": "outputs"},\r\n'
    Path("r.json").write_bytes(prefix + text + b'{"passes": 2, "keep_shapes": false, "edit": "fold"}]}')
    assert [output.name for output in edit("--recipe", "r.json")[0].graph.output] == ["y", "hidden"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            '{"steps": [\n{"edit": "fold"},\n{"edit": "outputs",\n"ad": ["x"]}]}',
            "line 4: the edit 'outputs' has",
        ),
        ('{"steps": [\n{"edit": "folt"}]}', "Did you mean 'fold'"),
        ('{\n"step": []}', "line 2: a recipe has no key 'step'"),
        ('{"steps": [\n{"edit": "fold"},\n]}', "line 3: it is not valid JSON"),
        ('{"steps": [\n{"edit": "fold",\n "keep_shapes": "no"}]}', "line 3: 'keep_shapes': it takes true"),
        ('{"steps": [{"edit": "fold",\n"edit": "cleanup"}]}', "line 2: the key 'edit' stands twice"),
        ('{"steps": [{"edit": "fold"},\n"fold"]}', "line 2: a step is like"),
        ('{"format": 2, "steps": []}', "format is 2"),
        ("", "line 1"),
        ("[" * 9999, "nested too deeply"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, message):
    write(MODEL)
    Path("r.json").write_text(text)
    assert message in refusal(*REPLAY)


def test_all_or_nothing():
    write(MODEL)
    Path("r.json").write_text('{"steps": [{"edit": "cleanup"}, {"edit": "outputs", "add": ["hiden"]}]}')
    message = refusal(*REPLAY)
    assert "Step 2 of 2 (outputs)" in message
    assert "Did you mean 'hidden'" in message
    assert "file of its own" in refusal(*REPLAY[:4], "--save-recipe", "in.onnx")
