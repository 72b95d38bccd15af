"""Has a release's window write journals and settings. Needs an empty X display, openbox and xdotool."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

# The window stores absolute paths. The tests put their own folder in the place of this word.
FOLDER = "@FOLDER@"

# By the journal's name: what the window opens. It then applies the recipe that the name starts with.
JOURNALS = {
    "weights": ["chain.onnx"],
    "names.located": ["moved/external.onnx", "--external-data-dir", "."],
    "names.ignored": ["external.onnx", "--ignore-external-data"],
}


def xdotool(*words: object) -> None:
    subprocess.run(["xdotool", *map(str, words)], check=True, timeout=60, stdout=subprocess.DEVNULL)
    time.sleep(2)


def press(*keys: str) -> None:
    for key in keys:
        xdotool("key", key)


def enter(text: str) -> None:
    xdotool("type", text)
    press("Return")


def command(name: str) -> None:
    press("ctrl+shift+p")
    enter(name)


def drag(start: tuple[int, int], end: tuple[int, int]) -> None:
    for point, button in [(start, "mousedown"), (end, "mouseup")]:
        xdotool("getactivewindow", "mousemove", "--window", "%1", *point, "sleep", 0.5, button, 1)


@contextlib.contextmanager
def running(words: list[str], home: Path) -> Iterator[subprocess.Popen[bytes]]:
    """Its end is a crash, unless it has quit by then."""
    environment = {key: os.environ[key] for key in ["PATH", "DISPLAY", "XAUTHORITY"] if key in os.environ}
    with subprocess.Popen(words, env=environment | {"HOME": str(home)}) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for_window() -> None:
    xdotool("search", "--sync", "--onlyvisible", "--name", "onnx.*Scalpel", "sleep", 3)


def keep(written: Path, target: Path) -> None:
    target.write_text(written.read_text().replace(str(Path.cwd()), FOLDER))


def record_journal(program: str, name: str, home: Path) -> Path:
    with running([program, *JOURNALS[name]], home):
        wait_for_window()
        command("Apply a recipe")
        enter(str(Path(name.partition(".")[0] + ".recipe.json").resolve()))
        time.sleep(3)
    [journal] = home.glob(".local/state/onnx-scalpel/journals/*.json")
    return journal


def record_settings(program: str, home: Path) -> Path:
    """Moves every setting off its default."""
    with running([program, "open.onnx", "chain.onnx"], home) as window:
        wait_for_window()
        xdotool("getactivewindow", "windowsize", 780, 560)
        press("ctrl+d", "ctrl+i", "ctrl+u", "ctrl+m")
        command("Dark")
        press("F8", "End")
        enter(str(Path("table.json").resolve()))
        drag((220, 200), (180, 200))
        drag((400, 325), (400, 260))
        for source, python in [("graph.pbtxt", "python-tf"), ("graph.py", "python-of")]:
            command("Import from")
            xdotool("type", source)
            press("alt+h", "shift+Tab", "shift+Tab", "shift+Tab", "shift+Tab")  # Back from Shapes to Python.
            enter(python)
            if source.endswith(".py"):
                press("Return")  # Agrees to run the code.
            press("Escape", "Escape")
        press("ctrl+q")
        window.wait(20)
    return home / ".config/onnx-scalpel/onnx-scalpel.conf"


def record(program: str, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        shutil.copytree(folder, ".", dirs_exist_ok=True)
        Path("graph.py").write_text("import oneflow\n")
        with running(["openbox"], Path(scratch)):
            for name in JOURNALS:
                journal = record_journal(program, name, Path(scratch, "homes", name))
                keep(journal, folder / f"{name}.journal.json")
            keep(record_settings(program, Path(scratch, "homes", "settings")), folder / "settings.conf")
