# REQUIRES: full
# RUN: %python %s
# RUN: %bench_python %s
"""The threads and the cache of norm_mlir.torch."""

import contextlib
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import norm_mlir.torch as ours
import numpy as np
import torch
import torch.nn.functional as F
from norm_mlir import _cache, _native
from norm_mlir.torch import _run

from support.frameworks.torch_checks import assert_same

X = torch.randn(2000, 256)


def count_threads():
    return len(os.listdir("/proc/self/task"))


def in_children(work, count=1):
    """Gives their exit statuses."""
    children = []
    for _ in range(count):
        if not (child := os.fork()):
            try:
                os._exit(work())
            finally:
                os._exit(99)
        children.append(child)
    return [os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) for child in children]


class Threads(unittest.TestCase):
    def test_they_are_pytorchs(self):
        torch.set_num_threads(3)
        expected = F.layer_norm(X, [256])
        ours.layer_norm(X[:1], [256])
        before = count_threads()
        y = ours.layer_norm(X, [256])
        assert_same(y, expected)
        self.assertEqual(count_threads(), before)
        self.assertNotIn("libomp", Path("/proc/self/maps").read_text())

        # PyTorch's own ops would hang in a child, on threads that are gone.
        def count_own(threads):
            torch.set_num_threads(threads)
            before = count_threads()
            assert np.allclose(ours.layer_norm(X, [256]).numpy(), y.numpy(), atol=1e-5)
            return count_threads() - before + 1

        for threads in (1, 4):
            self.assertEqual(in_children(lambda threads=threads: count_own(threads)), [threads])


class Cache(unittest.TestCase):
    def setUp(self):
        torch.set_num_threads(1)
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()), "new")
        self.enterContext(mock.patch.dict(os.environ, NORM_CACHE_DIR=str(self.folder)))

    def count_compilations(self, work=None):
        """As in a new process."""
        _cache.load_kernel.cache_clear()
        _run.plans.clear()
        with mock.patch.object(_native, "kernel", wraps=_native.kernel) as kernel:
            work() if work else assert_same(ours.layer_norm(X, [256]), F.layer_norm(X, [256]))
        return sum(len(call.args) == 2 for call in kernel.call_args_list)

    def test_sizes_compile_nothing(self):
        def work():
            for batch, length in ((1, 1), (1, 7), (3, 2), (40, 33)):
                ours.layer_norm(torch.randn(batch, length, 256), [256])
                ours.group_norm(torch.randn(batch, 8, length + 1), 2)

        self.assertEqual(self.count_compilations(work), 2)
        self.assertEqual(self.count_compilations(work), 0)

    def test_damage_is_mended(self):
        self.count_compilations()
        (file,) = self.folder.iterdir()
        whole = file.read_bytes()
        flipped = whole[:500] + bytes([whole[500] ^ 1]) + whole[501:]
        self.count_compilations(lambda: ours.rms_norm(X, [256]))
        (other,) = set(self.folder.iterdir()) - {file}
        for damaged in (b"", whole[:-1], flipped, other.read_bytes()):
            file.write_bytes(damaged)
            self.assertEqual([self.count_compilations() for _ in range(2)], [1, 0])

    def test_folder_that_cannot_be_made(self):
        self.folder.write_text("a file")
        self.assertEqual([self.count_compilations() for _ in range(2)], [1, 1])

    def test_nothing_that_others_can_write_is_run(self):
        self.count_compilations()
        (file,) = self.folder.iterdir()
        self.assertEqual([p.stat().st_mode & 0o077 for p in (self.folder, file)], [0, 0])
        for mode in (0o720, 0o702, 0o1777):
            self.folder.chmod(mode)
            with self.assertWarnsRegex(UserWarning, "others can write there"):
                self.assertEqual(self.count_compilations(), 1)
        self.folder.chmod(0o755)
        self.assertEqual(self.count_compilations(), 0)
        for spoil in (
            lambda: file.chmod(0o664),
            lambda: file.symlink_to(file.rename(self.folder.parent / "elsewhere")),
            lambda: (file.unlink(), os.mkfifo(file, 0o600)),
        ):
            spoil()
            self.assertEqual([self.count_compilations() for _ in range(2)], [1, 0])

    def test_folder_of_another_user(self):
        self.count_compilations()
        if os.geteuid() == 0:
            os.chown(self.folder, 1, 1)
        with (
            mock.patch.object(os, "geteuid", return_value=os.geteuid() + 2),
            self.assertWarnsRegex(UserWarning, "others can write there"),
        ):
            self.assertEqual(self.count_compilations(), 1)

    def test_relative_homes_are_ignored(self):
        self.folder.mkdir()
        self.enterContext(contextlib.chdir(self.folder))
        del os.environ["NORM_CACHE_DIR"]
        for home in ("relative", str(self.folder.parent)):
            os.environ.update(HOME=home, XDG_CACHE_HOME="relative")
            self.assertEqual(self.count_compilations(), 1)
        self.assertEqual([*self.folder.iterdir()], [])
        self.assertEqual(len([*self.folder.parent.glob(".cache/norm-mlir/*")]), 1)

    def test_a_build_is_known_by_its_hash(self):
        (library,) = set(re.findall(r"/.*/libnorm\.so.*", Path("/proc/self/maps").read_text()))
        notes = subprocess.check_output(["llvm-readelf", "--notes", library], text=True)
        self.assertIn(f"Build ID: {_cache._BUILD.hex()}\n", notes)
        self.count_compilations()
        for build, counts in ((b"another", [1, 0]), (None, [1, 1])):
            with mock.patch.object(_cache, "_BUILD", build):
                self.assertEqual([self.count_compilations() for _ in range(2)], counts)

    def test_size_is_bounded(self):
        self.count_compilations()
        (used,) = self.folder.iterdir()
        os.utime(used, (0, 0))
        # The second is the user's own, and the last is what a crash would leave.
        names = "a" * 64 + ".kernel", "a" * 64, "b" * 64 + ".kernel", "c" * 64 + ".kernel.0f"
        for age, name in enumerate(names):
            with open(self.folder / name, "wb") as file:
                file.truncate(32 << 20)
            os.utime(self.folder / name, (9 - age, 9 - age))
        self.assertEqual(self.count_compilations(), 0)
        self.count_compilations(lambda: ours.rms_norm(X, [256]))
        left = set(os.listdir(self.folder))
        self.assertEqual((left & {used.name, *names}, len(left)), ({used.name, *names[:2]}, 4))

    def test_processes_at_once(self):
        self.assertLessEqual(set(in_children(self.count_compilations, 4)), {0, 1})
        self.assertEqual(len([*self.folder.iterdir()]), 1)
        self.assertEqual(self.count_compilations(), 0)


unittest.main()
