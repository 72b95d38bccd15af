"""The command onnx-scalpel."""

import os
import signal
import sys

from onnx_scalpel._program import environment, program


def main() -> None:
    # Python ignores it, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execve(program(), [program(), *sys.argv[1:]], environment())


if __name__ == "__main__":
    main()
