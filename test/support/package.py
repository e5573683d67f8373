"""What the tests of the installed package share."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "docs" / "examples" / "library"
EXAMPLE_OUTPUT = "0.000 0.000 0.447 1.342\n1.342 0.447 0.000 0.000\n"
TOOLS = ("norm-opt", "norm-run", "norm-compile", "norm-translate", "norm-lsp-server")


def run(*command, succeeds=True, **options):
    """Returns what the command prints, on either stream."""
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False, **options
    )
    assert (done.returncode == 0) == succeeds, f"{command}\n{done.stdout}"
    return done.stdout


def mlir_dir():
    return Path(run("llvm-config", "--cmakedir").strip()).with_name("mlir")


@contextmanager
def outside():
    """Works in an empty folder outside the checkout."""
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        yield Path(folder).resolve()
        os.chdir(ROOT)


def install_and_move(cmake, build, folder):
    """Returns the prefix, which has a space in it and is not where the tree was installed."""
    run(cmake, "--install", build, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved tree")


def library_dir(prefix):
    (library,) = prefix.rglob("libnorm.so")
    return library.parent


def commit_working_tree(repository):
    """Returns the URL of a new repository, so that changes are tested before they are committed."""
    for name in ("cmake", "dialect", "lib", "tools"):
        shutil.copytree(ROOT / name, repository / name)
    for name in ("CHANGELOG.md", "CMakeLists.txt", "LICENSE", "README.md", "pyproject.toml"):
        shutil.copy(ROOT / name, repository)
    git = ["git", "-C", repository, "-c", "user.name=The norm authors", "-c", "user.email="]
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "-m", "Copy the working tree")
    return repository.as_uri()
