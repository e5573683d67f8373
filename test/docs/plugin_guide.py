# RUN: %python %s %plugin
"""The commands of docs/plugin.md run as written, and print what the page says."""

import sys

from support import guide

guide.check("plugin.md", sys.argv[1])
