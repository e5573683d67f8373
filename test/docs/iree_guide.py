# REQUIRES: full
# RUN: %python %s %plugin
"""The commands of docs/iree.md run as written, and print what the page says."""

import sys

from support import guide

guide.check("iree.md", sys.argv[1])
