# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Passes arrays through functions that return their arguments."""

import io
import subprocess
from pathlib import Path

import numpy as np


def saved(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def with_header(text, data=b""):
    return b"\x93NUMPY\x01\x00" + len(text).to_bytes(2, "little") + text.encode() + data


def run(types, files):
    names = [f"%x{i}" for i in range(len(types))]
    tensors = [f"tensor<{name}>" for name in types]
    arguments = ", ".join(f"{name}: {tensor}" for name, tensor in zip(names, tensors, strict=True))
    results = ", ".join(tensors)
    program = (
        f"func.func @f({arguments}) -> ({results}) {{ return {', '.join(names)} : {results} }}"
    )
    command = ["norm-run", "-"]
    for i, contents in enumerate(files):
        Path(f"in {i}é.npy").write_bytes(contents)
        command += ["--input", f"in {i}é.npy", "--output", f"out{i}.npy"]
    return subprocess.run(command, input=program, text=True, capture_output=True, check=False)


def check_accepted():
    cube = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    finite = halves[:0x7C00].astype(np.float64)
    ties = np.append((finite[1:] + finite[:-1]) / 2, [65519.9, 65520])
    near_ties = np.concatenate([ties, np.nextafter(ties, 0), -np.nextafter(ties, np.inf)])
    with np.errstate(over="ignore"):
        rounded = near_ties.astype(np.float16)
    bf16_ties = np.array([1 + 2**-8, 1 + 3 * 2**-8, 1 + 2**-8 + 2**-40, 1e39])
    python2 = '{"shape": (2L,), "descr": "<f4", "fortran_order": False}'
    cases = [
        ("2x3x4xf32", saved(cube, (1, 0)), cube),
        ("2x3x4xf32", saved(cube, (2, 0)), cube),
        ("?x3x?xf32", saved(cube, (3, 0)), cube),
        ("2x3x4xf32", saved(np.asfortranarray(cube).astype(">f8")), cube),
        ("f64", saved(np.array(1.5, np.float32)), np.array(1.5)),
        ("2x?xf32", saved(np.zeros((2, 0))), np.zeros((2, 0), np.float32)),
        ("2xf32", with_header(python2, cube[0, 0, :2].tobytes()), cube[0, 0, :2]),
        ("?xf32", saved(halves), halves.astype(np.float32)),
        ("?xf16", saved(near_ties), rounded),
        ("4xbf16", saved(bf16_ties), np.float32([1, 1 + 2**-6, 1 + 2**-7, np.inf])),
        ("2xi64", saved(np.array([-7, 30521], ">i2")), np.int64([-7, 30521])),
        ("1xi64", saved(np.uint64([2**62 + 1])), np.int64([2**62 + 1])),
        ("2xi1", saved(np.array([True, False])), np.array([True, False])),
    ]
    types, files, expected = zip(*cases, strict=True)
    done = run(types, files)
    assert done.returncode == 0, done.stderr
    for i, array in enumerate(expected):
        actual = np.load(f"out{i}.npy")
        assert (actual.dtype, actual.shape) == (array.dtype, array.shape), types[i]
        np.testing.assert_array_equal(actual, array, types[i])


def check_refused():
    good = saved(np.zeros(2, np.float32))
    shaped = "{{'descr': '<f4', 'fortran_order': False, 'shape': ({})}}".format
    Path("out0.npy").write_text("kept")
    for element, contents, message in [
        ("f32", b"", "is not a .npy file"),
        ("f32", b"PK\x03\x04", "is a zip archive"),
        ("f32", good[:6] + b"\x04" + good[7:], "has .npy version 4"),
        ("f32", good[:40], "ends inside its .npy header"),
        ("f32", good[:-1], "has 7 bytes of data, but its 2xf32 needs 8"),
        ("f32", good + good, "has 144 bytes of data"),
        ("f32", with_header("{'descr': '<f4'}"), "expected the keys"),
        ("f32", with_header(shaped("-2,")), "expected a size"),
        ("f32", with_header(shaped("9" * 30)), "more than 2^48 elements"),
        ("f32", with_header(shaped("4294967296, 4294967296")), "more than 2^48 elements"),
        ("f32", with_header(shaped("1," * 33)), "more than 32 axes"),
        ("f32", saved(np.zeros(2, np.complex64)), "has dtype '<c8'"),
        ("f32", saved(np.zeros(2, [("a", "f4")])), "holds records"),
        ("f32", saved(np.zeros(3)), "argument 0 needs tensor<2xf32>, but 'in 0é.npy' holds 3xf64"),
        ("f32", saved(np.zeros(2, np.int32)), "holds 2xi32"),
        ("i32", saved(np.int64([0, 2**31])), "element 1 of 'in 0é.npy' is 2147483648"),
        ("i64", saved(np.uint64([2**63, 0])), "element 0"),
    ]:
        done = run([f"2x{element}"], [contents])
        assert done.returncode == 1, message
        assert message in done.stderr, (message, done.stderr)
        assert Path("out0.npy").read_text() == "kept"


check_accepted()
check_refused()
