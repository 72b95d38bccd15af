"""Writes the tables of edits.md from the edits' declarations: make_reference.py PROGRAM"""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

PAGE = Path(__file__).with_name("edits.md")
# An edit's heading and its prose, then what is written here, and then its example.
SECTION = re.compile(r"(### `(\w+)`\n\n.*?\n\n)(?:In the window: .*?\n\n)?(```json)", re.DOTALL)


def code(text: str) -> str:
    return "`" + text.replace("|", "\\|") + "`"


def flag_cell(parameter: dict[str, Any]) -> str:
    if not parameter["flag"]:
        return ""
    words = [parameter["flag"], parameter["placeholder"] + ("…" if parameter["is_list"] else "")]
    return code(" ".join(words).strip())


def reference(edit: dict[str, Any]) -> str:
    text = "In the window: " + "; ".join(edit["menu"]) + "."
    if edit["flag"]:
        text += f" On the command line: {code(edit['flag'])}."
    if not edit["parameters"]:
        return text
    rows = ["| Key | Flag | Meaning |", "|---|---|---|"]
    for parameter in edit["parameters"]:
        meaning = parameter["help"].replace("*", "\\*") + (". Required" if parameter["is_required"] else "")
        rows.append(f"| {code(parameter['key'])} | {flag_cell(parameter)} | {meaning} |")
    return text + "\n\n" + "\n".join(rows)


def with_tables(page: str, program: str) -> str:
    described = subprocess.run([program, "--describe", "edits"], capture_output=True, check=True).stdout
    edits = {edit["id"]: edit for edit in json.loads(described)}
    return SECTION.sub(lambda found: f"{found[1]}{reference(edits[found[2]])}\n\n{found[3]}", page)


if __name__ == "__main__":
    PAGE.write_text(with_tables(PAGE.read_text(), sys.argv[1]))
