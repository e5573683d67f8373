# REQUIRES: full
# RUN: %python %s %plugin
"""The commands of docs/onnx.md run as written, and print what the page says."""

import sys

from support import guide

guide.check("onnx.md", sys.argv[1])
