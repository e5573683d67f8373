# RUN: %python %s %root
"""The tools compile through the public header. Of the rest, they include only what is here."""

import re
import sys
from pathlib import Path

# Text, shapes and short ways to read IR.
SHARED = re.compile(r"lib/support/(text|shape|element|inspect|source|diagnostics)\.h")
EXCEPTIONS = {
    # Upstream's drivers are C++.
    "norm-lsp-server/main.c": ("lib/bridge/",),
    "norm-opt/main.c": ("lib/bridge/",),
    # An ONNX model's external data is a source too, which no output may replace.
    "common/program.c": ("lib/api/program.h",),
    # These read norm ops, and --check also adds calls after them.
    "norm-run/indexing.h": ("dialect/op.h",),
    "norm-run/reference.h": ("dialect/op.h",),
    "norm-run/random_arguments.c": ("dialect/op.h", "lib/onnx/convert/broadcast.h"),
    "norm-run/check.c": ("lib/builder/", "lib/lowering/symbols.h"),
}

tools = Path(sys.argv[1], "tools")
sources = sorted(tools.rglob("*.[ch]"))
assert sources
faults = [
    f"{path} includes {header}"
    for path in sources
    for header in re.findall(r'#include ["<]((?:lib|dialect)/.+)[">]', path.read_text())
    if not SHARED.fullmatch(header)
    and not header.startswith(EXCEPTIONS.get(str(path.relative_to(tools)), ()))
]
sys.exit("\n".join(faults) or None)
