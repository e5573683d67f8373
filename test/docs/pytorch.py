# REQUIRES: full
# RUN: %python %s %plugin
"""The commands of docs/pytorch.md run as written, and print what the page says."""

import sys

from support import guide

guide.check("pytorch.md", sys.argv[1])
