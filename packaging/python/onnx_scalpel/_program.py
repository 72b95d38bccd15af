"""Where the program is, and what it is started with."""

import os
from pathlib import Path

# Importing OpenCV or another Qt sets these to plugins that do not fit the program's own Qt.
FOREIGN_SETTINGS = {"QT_PLUGIN_PATH", "QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR"}


def program() -> str:
    return os.environ.get("SCALPEL_PROGRAM") or str(Path(__file__).parent / "bundle/bin/onnx-scalpel")


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in FOREIGN_SETTINGS}
