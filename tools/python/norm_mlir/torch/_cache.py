"""Compiled kernels, in memory and on disk."""

import contextlib
import functools
import hashlib
import os
import tempfile
from pathlib import Path

from .. import _native

_HOST, _LIBRARY = _native.describe_host()
_BUILD = b"%s %d %f" % (_HOST, os.path.getsize(_LIBRARY), os.path.getmtime(_LIBRARY))


def _save(path: Path, contents: bytes) -> None:
    """Another process sees the whole file or none."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        Path(scratch, "kernel").write_bytes(contents)
        Path(scratch, "kernel").replace(path)


@functools.cache
def load_kernel(text: str) -> _native.Function:
    """A file is a digest of the key and the code, and then the code."""
    key = hashlib.sha256(_BUILD + text.encode()).digest()
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    path = Path(os.environ.get("NORM_CACHE_DIR") or Path(home, "norm-mlir"), key.hex())
    with contextlib.suppress(OSError):
        contents = path.read_bytes()
        digest, code = contents[: len(key)], contents[len(key) :]
        if digest == hashlib.sha256(key + code).digest():
            return _native.kernel(text, code)
    code = _native.kernel(text)
    # A cache that can't be written only costs time.
    with contextlib.suppress(OSError):
        _save(path, hashlib.sha256(key + code).digest() + code)
    return _native.kernel(text, code)
