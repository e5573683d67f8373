# REQUIRES: full
# RUN: %python %s %cmake %build %plugin
"""The commands of docs/library.md work on a moved tree, with find_package and with pkg-config."""

import os
import sys

from support import guide
from support.package import install_and_move, library_dir, outside

cmake, build, plugin = sys.argv[1:]
with outside() as folder:
    prefix = install_and_move(cmake, build, folder)
    os.environ.update(PREFIX=str(prefix), LIBDIR=str(library_dir(prefix)))
    guide.check("library.md", plugin)
