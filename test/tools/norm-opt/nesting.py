# RUN: %python %s
"""Text that nests past the limit is refused before the parser's stack overflows."""

import subprocess

NESTS = [
    ("module attributes {{a.b = {}}} {{}}", "[", "]"),
    ("{}", "module {", "}"),
    ("func.func private @f({})", "tuple<", ">"),
    ("func.func private @f({})", "tuple<() -> ", ">"),
]


def run(tool, text):
    return subprocess.run([tool, "-"], input=text, capture_output=True, text=True, check=False)


for frame, opening, closing in NESTS[:3]:
    assert run("norm-opt", frame.format(opening * 999 + closing * 999)).returncode == 0
for frame, opening, closing in NESTS:
    for tool in ("norm-opt", "norm-run"):
        result = run(tool, frame.format(opening * 50000 + closing * 50000))
        assert result.returncode == 1 and "more than 1000 deep" in result.stderr, result.stderr

# Comments, strings and comparisons open nothing.
FLAT = """// ((
module attributes {a.b = "\\"[[", a.c = affine_set<(i) : (i <= 3, i >= 0)>} {}
"""
assert run("norm-opt", FLAT * 1001).returncode == 0
