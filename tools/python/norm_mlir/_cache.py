"""Compiled kernels, in memory and on disk.

A file is machine code, so it is used only if nobody else can write to it or to its folder. Both are
checked after they are opened, and reached by descriptor, so that nothing can be swapped in between.
"""

import contextlib
import functools
import hashlib
import os
import re
import secrets
import stat
import warnings
from pathlib import Path

from . import _native

MAX_BYTES = 64 << 20
_HOST, _BUILD = _native.describe_host(), _native.build_id()
# The folder may hold the user's own files too. A crash can leave a file with the longer name.
_OWN_NAME = re.compile(r"[0-9a-f]{64}\.kernel(\.[0-9a-f]+)?")


def _is_trusted(descriptor: int) -> bool:
    status = os.fstat(descriptor)
    return status.st_uid in (os.geteuid(), 0) and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def _find_folder() -> Path | None:
    if chosen := os.environ.get("NORM_CACHE_DIR"):
        return Path(chosen)
    # The XDG specification says to ignore a relative path.
    homes = os.environ.get("XDG_CACHE_HOME", ""), os.path.expanduser("~/.cache")
    return next((Path(home, "norm-mlir") for home in homes if os.path.isabs(home)), None)


def _open_folder() -> int | None:
    path = _find_folder()
    if not path or not _BUILD:
        return None
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    except OSError:
        return None
    if _is_trusted(folder):
        return folder
    os.close(folder)
    warnings.warn(f"norm_mlir keeps no kernels in {path}, as others can write there", stacklevel=1)
    return None


def _digest(name: str, code: bytes) -> bytes:
    return hashlib.sha256(name.encode() + code).digest()


def _read(folder: int, name: str) -> bytes | None:
    """A file is the code, after a digest of it and the file's name."""
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    with (
        contextlib.suppress(OSError),
        open(name, "rb", opener=lambda *_: os.open(name, flags, dir_fd=folder)) as file,
    ):
        if not _is_trusted(file.fileno()):
            return None
        digest, code = file.read(hashlib.sha256().digest_size), file.read()
        if digest == _digest(name, code):
            # Eviction goes by this time. A folder may be read-only.
            with contextlib.suppress(OSError):
                os.utime(file.fileno())
            return code
    return None


def _write(folder: int, name: str, code: bytes) -> None:
    """Another process sees the whole file or none."""
    scratch = f"{name}.{secrets.token_hex(8)}"
    with open(scratch, "xb", opener=functools.partial(os.open, mode=0o600, dir_fd=folder)) as file:
        file.write(_digest(name, code) + code)
    os.replace(scratch, name, src_dir_fd=folder, dst_dir_fd=folder)


def _evict(folder: int) -> None:
    """Removes the files that were used longest ago. Another process may be doing the same."""
    files, total = [], 0
    for name in filter(_OWN_NAME.fullmatch, os.listdir(folder)):
        with contextlib.suppress(OSError):
            status = os.lstat(name, dir_fd=folder)
            files.append((status.st_mtime_ns, status.st_size, name))
    for _, size, name in sorted(files, reverse=True):
        total += size
        if total > MAX_BYTES:
            with contextlib.suppress(OSError):
                os.unlink(name, dir_fd=folder)


def _read_or_compile(folder: int, text: str, threads: int) -> bytes:
    name = hashlib.sha256(repr((_HOST, _BUILD, text, threads)).encode()).hexdigest() + ".kernel"
    if code := _read(folder, name):
        return code
    code = _native.kernel(text, threads)
    # A cache that can't be written only costs time.
    with contextlib.suppress(OSError):
        try:
            _write(folder, name, code)
        finally:
            _evict(folder)
    return code


@functools.lru_cache(maxsize=1024)
def load_kernel(text: str, threads: int, is_for_torch: bool) -> _native.Function:
    if (folder := _open_folder()) is None:
        return _native.kernel(text, threads, _native.kernel(text, threads), is_for_torch)
    try:
        return _native.kernel(text, threads, _read_or_compile(folder, text, threads), is_for_torch)
    finally:
        os.close(folder)
