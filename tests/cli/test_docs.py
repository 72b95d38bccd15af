"""The commands that the manual shows work, and its links lead somewhere."""

import json
import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from program import PROGRAM, ROOT, SAMPLES, edit, refusal, scalpel

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [line for line in lines if line.startswith(("onnx-scalpel ", "./run "))]


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.stem)
def test_the_commands_of_a_page_work_in_order(page):
    shutil.copytree(SAMPLES, "resources/samples")
    for line in commands(page):
        words = shlex.split(line, comments=True)[1:]
        if words[0].endswith(".onnx"):
            scalpel(*words, "--screenshot", "window.png", env={"QT_QPA_PLATFORM": "offscreen"})
        elif page.stem == "importing":
            # These need a framework's files, which tests/importers has. Here only their flags are checked.
            assert re.search("There is no '|no such file", scalpel(*words, status=2).stderr)
        elif "--compile" in words:
            # tests/targets runs these with the real compilers.
            assert "-m pip install" in scalpel(*words, "--python", sys.executable, status=2).stderr
        else:
            scalpel(*words, status=1 if "# exits with 1" in line else 0)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "import onnx_scalpel" in page.read_text()], ids=lambda page: page.stem
)
def test_the_python_of_a_page_runs(page, monkeypatch):
    monkeypatch.setenv("SCALPEL_PROGRAM", PROGRAM)
    shutil.copytree(SAMPLES, "resources/samples")
    names = {}
    exec("".join(blocks(page, "python")), names)
    assert "mel" in [output.name for output in names["model"].graph.output]


def test_the_json_examples_are_accepted():
    [recipe], [table] = (blocks(ROOT / f"docs/{name}.md", "json") for name in ["recipes", "targets"])
    Path("recipe.json").write_text(recipe)
    Path("table.json").write_text(table)
    scalpel("edit", SAMPLES / "speech.onnx", "-o", "out.onnx", "--recipe", "recipe.json")
    assert (
        json.loads(table)["name"] in scalpel("check", "out.onnx", "--target", "table.json", status=1).stdout
    )


EDITS = dict(re.findall(r"^### `(\w+)`\n(.*?)(?=^#|\Z)", (ROOT / "docs/edits.md").read_text(), re.S | re.M))


@pytest.mark.parametrize("name", EDITS)
def test_the_example_of_an_edit_works_and_its_flags_do_the_same(name):
    [example] = re.findall("```json\n(.*?)```", EDITS[name], re.DOTALL)
    steps = json.loads(f"[{example}]")
    assert steps[-1]["edit"] == name
    shutil.copytree(SAMPLES, "resources/samples")
    Path("recipe.json").write_text(json.dumps({"steps": steps}))
    [sample] = re.findall(r"\w+\.onnx\b", EDITS[name]) or ["classifier.onnx"]
    unloadable = ["--no-load-check"] * (name == "bf16")  # ONNX Runtime has no kernels for it.
    edit("--recipe", "recipe.json", *unloadable, source=SAMPLES / sample)
    Path("earlier.json").write_text(json.dumps({"steps": steps[:-1]}))
    edit(
        "--recipe",
        "earlier.json",
        *as_flags(steps[-1]),
        *unloadable,
        source=SAMPLES / sample,
        target="flags.onnx",
    )
    assert Path("flags.onnx").read_bytes() == Path("out.onnx").read_bytes()


def declared_edits():
    return {kind["id"]: kind for kind in json.loads(scalpel("--describe", "edits").stdout)}


def as_flags(step):
    kind = declared_edits()[step["edit"]]
    flags = [kind["flag"]] if kind["flag"] else []
    for parameter in kind["parameters"]:
        value = step.get(parameter["key"])
        if value is not None:
            words = value if isinstance(value, list) else [value]
            flags += [parameter["flag"], *(word for word in words if word is not True)]
    return flags


def test_the_reference_has_every_edit_as_it_is_declared():
    assert set(EDITS) == set(declared_edits())
    assert all(kind["menu"] for kind in declared_edits().values())
    page = (ROOT / "docs/edits.md").read_text()
    with_tables = runpy.run_path(ROOT / "docs/make_reference.py")["with_tables"]
    assert with_tables(page, PROGRAM) == page, "Run docs/make_reference.py"
    assert page.count("In the window: ") == len(EDITS)


def test_a_flag_of_an_edit_names_what_it_lacks():
    command = ["edit", SAMPLES / "classifier.onnx", "-o", "out.onnx"]
    assert "--insert needs --insert-op." in refusal(*command, "--insert", "logits")
    assert "--insert-op needs --insert." in refusal(*command, "--insert-op", "Relu")
    assert "has no effect without --delete." in refusal(*command, "--delete-downstream")
    assert "must be a whole number, not 'few'" in refusal(
        *command, "--split", "logits", "--split-parts", "few"
    )


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            file = page.parent / target if target else page
            assert file.exists(), (page, target)
            if anchor:
                headings = re.findall("^#+ (.*)", file.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], page


def test_every_flag_is_in_the_manual_page_the_completions_and_the_manual():
    manual = "".join(page.read_text() for page in PAGES)
    forms = [scalpel("--describe", form).stdout.replace("\\-", "-") for form in ["man", "bash", "zsh"]]
    names = re.findall(r"^  ([a-z-]+) ", scalpel("--help").stdout.partition("Commands,")[2], re.MULTILINE)
    assert len(names) == 16
    for name in names:
        for flag in set(re.findall(r"--[a-z][\w-]+", scalpel(name, "--help").stdout)) - {
            "--help",
            "--output",
        }:
            assert all(flag in text for text in [manual, *forms]), flag
