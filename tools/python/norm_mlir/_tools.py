"""The wheel's commands, each of which hands its process over to the tool of its name."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    tool = Path(__file__).parent / "bin" / Path(sys.argv[0]).resolve().name
    # Python ignores these, and the tool would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(tool, [tool.name, *sys.argv[1:]])
