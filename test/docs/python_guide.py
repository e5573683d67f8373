# REQUIRES: full
# RUN: %python %s
"""The code of docs/python.md and of the README runs as written, and prints what the page says."""

from support import guide

guide.check_python("python.md", "../README.md")
