# RUN: %python %s %root
"""Each folder includes only those below it in the table of docs/architecture.md."""

import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
layers = re.findall(r"^\| `([\w/]+)` \|", (root / "docs/architecture.md").read_text(), re.MULTILINE)
folders = {f"lib/{path.name}" for path in (root / "lib").iterdir() if path.is_dir()}
assert folders - {"lib/include"} <= set(layers), folders - set(layers)

faults = []
for height, layer in enumerate(layers):
    for path in (root / layer).rglob("*.[ch]*"):
        for header in re.findall(r'#include ["<](.+)[">]', path.read_text()):
            header = header.replace("norm/norm.h", "lib/api/")
            if any(header.startswith(f"{above}/") for above in layers[:height]):
                faults.append(f"{path} includes {header}")
# The back ends, and all that they share, know no norm.
for path in (root / "lib/kernel").rglob("*.[ch]"):
    if path.parent.name != "norm" and re.search(
        '#include "(dialect|lib/kernel/norm)/', path.read_text()
    ):
        faults.append(f"{path} includes a header about norms")
sys.exit("\n".join(faults) or None)
