# RUN: %python %s %root
"""Each link in the manual, and each page that a message or a comment names, leads somewhere."""

import re
import sys
from pathlib import Path

root = Path(sys.argv[1])


def leads_somewhere(page, target):
    name, _, anchor = target.partition("#")
    path = page.parent / name if name else page
    if not anchor or not path.exists():
        return path.exists()
    headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
    return anchor in (re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings)


links = [
    (page, target)
    for page in (*root.glob("*.md"), *root.glob("docs/*.md"))
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text())
]
for folder in ("dialect", "lib", "tools"):
    for path in (root / folder).rglob("*.*"):
        if path.suffix in (".c", ".h", ".py"):
            names = re.findall(r"docs/\w+\.md(?:#[\w-]+)?", path.read_text())
            links += [(root / path.name, name) for name in names]
assert any("#" in target for _, target in links)
sys.exit("\n".join(f"{p.name}: {t}" for p, t in links if not leads_somewhere(p, t)) or None)
