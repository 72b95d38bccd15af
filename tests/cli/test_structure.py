"""The folders depend on each other as docs/architecture.md lists them."""

import re

from program import ROOT


def listed_folders():
    """From the top floor down."""
    [listing] = re.findall(r"```\n(app/.*?)```", (ROOT / "docs/architecture.md").read_text(), re.DOTALL)
    folders, top = ["app"], None
    for indent, name in re.findall(r"^( *)(\w+)/", listing, re.MULTILINE):
        if indent:
            folders.append(f"{top}/{name}")
        else:
            top = name
    return folders


def floor_of(path, folders):
    floors = [number for number, folder in enumerate(folders) if path.startswith(f"{folder}/")]
    assert floors, f"{path} is in no listed folder"
    return floors[0]


def test_no_include_points_upwards():
    folders = listed_folders()
    sources = [path for top in ["app", "ui", "core"] for path in (ROOT / top).rglob("*")]
    upwards = [
        (str(source), included)
        for source in sources
        if source.suffix in {".h", ".cpp"}
        for included in re.findall(r'^#include "(.*)"', source.read_text(), re.MULTILINE)
        if floor_of(included, folders) < floor_of(str(source.relative_to(ROOT)), folders)
    ]
    assert len(sources) > 300
    assert not upwards
