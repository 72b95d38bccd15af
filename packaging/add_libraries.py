"""Copies into an installed folder all that its program needs from the active conda environment."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

PREFIX = Path(os.environ["CONDA_PREFIX"])
PLUGINS = [
    "platforms/libqxcb.so",
    "platforms/libqwayland.so",
    "platforms/libqoffscreen.so",
    "wayland-shell-integration/libxdg-shell.so",
    "wayland-decoration-client/libbradient.so",
    "platformthemes/libqxdgdesktopportal.so",  # the desktop's dark setting and file dialog
    "platforminputcontexts/libcomposeplatforminputcontextplugin.so",
    "platforminputcontexts/libibusplatforminputcontextplugin.so",
    "iconengines/libqsvgicon.so",
    "imageformats/libqsvg.so",
    "imageformats/libqjpeg.so",
]
FONTS = ["Inter-Regular.ttf", "Inter-SemiBold.ttf"]
# Two are compiled in, and the third has the licence of libfreetype6.
ALSO_NAMED = {"cli11", "nlohmann_json", "freetype"}


def libraries_of(binaries: list[Path]) -> set[Path]:
    """Those of the environment. The rest is the C library, which must be the system's."""
    listing = subprocess.check_output(["ldd", *binaries], text=True)
    if "not found" in listing:
        raise SystemExit(f"A library is missing:\n{listing}")
    found = {Path(os.path.normpath(path)) for path in re.findall(r"=> (.+) \(0x", listing)}
    return {path for path in found if path.is_relative_to(PREFIX)}


def with_system_paths(binary: bytes) -> bytes:
    """Conda writes its prefix into libraries. They are to read the system's fonts and keymaps instead."""
    prefix = os.fsencode(PREFIX)

    def shortened(string: re.Match[bytes]) -> bytes:
        return (
            string[0].replace(prefix + b"/etc", b"/etc").replace(prefix, b"/usr").ljust(len(string[0]), b"\0")
        )

    return re.sub(re.escape(prefix) + rb"[^\0]*", shortened, binary)


def set_search_path(program: Path) -> None:
    script = program.with_name("rpath.cmake")
    script.write_text(
        f"file(RPATH_SET FILE [[{program}]] NEW_RPATH [[$ORIGIN/../lib:$ORIGIN/../lib/graphviz]])"
    )
    subprocess.run(["cmake", "-P", script], check=True)
    script.unlink()


def add_notices(taken: set[Path], folder: Path) -> None:
    names = {str(path.resolve().relative_to(PREFIX.resolve())) for path in taken}
    lines = ["Scalpel comes with these conda-forge packages. Each folder here has the licence of one.\n"]
    for record in sorted(PREFIX.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        if package["name"] not in ALSO_NAMED and names.isdisjoint(package["files"]):
            continue
        unpacked = Path(package["extracted_package_dir"])
        if not (unpacked / "info").exists():
            raise SystemExit(
                f"The licence of {package['name']} was in {unpacked}, which is gone. Delete {PREFIX}."
            )
        texts = [path for path in (unpacked / "info/licenses", unpacked / "share/licenses") if path.exists()]
        for path in texts:
            shutil.copytree(path, folder / package["name"], dirs_exist_ok=True)
        remark = "" if texts else " (its package holds no licence text)"
        lines.append(f"{package['name']} {package['version']}: {package['license']}{remark}")
    (folder / "README").write_text("\n".join(lines) + "\n")


def main() -> None:
    top = Path(sys.argv[1])
    program = top / "bin/onnx-scalpel"
    plugins = [PREFIX / "lib/qt6/plugins" / name for name in PLUGINS]
    libraries = libraries_of([program, *plugins]).union(plugins)
    # The libraries find each other by relative paths, so they keep their places.
    for library in libraries:
        copy = top / library.relative_to(PREFIX)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(with_system_paths(library.read_bytes()))
        subprocess.run(["x86_64-conda-linux-gnu-strip", "--strip-debug", copy], check=True)
    set_search_path(program)
    program.write_bytes(with_system_paths(program.read_bytes()))
    (top / "bin/qt.conf").write_text("[Paths]\nPrefix = ..\nPlugins = lib/qt6/plugins\n")
    fonts = {PREFIX / "fonts" / name for name in FONTS}
    (top / "share/onnx-scalpel/fonts").mkdir(parents=True)
    for font in fonts:
        shutil.copy(font, top / "share/onnx-scalpel/fonts")
    add_notices(libraries | fonts, top / "share/doc/onnx-scalpel/licences")


if __name__ == "__main__":
    main()
