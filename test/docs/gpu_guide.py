# REQUIRES: full
# RUN: %python %s %plugin
"""The commands of docs/gpu.md run as written, and print what the page says."""

import os
import sys

from benchmark.gpu.ptx import TOOLKIT

from support import guide

os.environ["CUDA_ROOT"] = TOOLKIT
os.environ["PATH"] = f"{TOOLKIT}/bin{os.pathsep}{os.environ['PATH']}"
guide.check("gpu.md", sys.argv[1])
