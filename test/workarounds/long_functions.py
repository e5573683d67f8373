# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""A long function is cut into parts and frees its buffers early, and no value changes."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np

ROWS, WIDTH = 3, 256
# A buffer that is freed too soon then holds other values.
SCRIBBLING = os.environ | {
    "MALLOC_PERTURB_": "127",
    "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0",
}
KINDS = ("norm", "add", "norm", "weighted", "flip", "branch", "loop", "insert")


def norm(x, scale):
    centred = x - x.mean(1, keepdims=True)
    return centred / np.sqrt((centred**2).mean(1, keepdims=True) + 1e-5) * scale


def program(steps, rows, kinds=KINDS):
    """Gives its text, its arguments and its results. Each step may also read any earlier value."""
    random = np.random.default_rng(0)
    t, p = f"tensor<{rows}x{WIDTH}xf32>", f"tensor<{WIDTH}xf32>"
    cube, flat = f"tensor<{rows}x2x{WIDTH // 2}xf32>", f"tensor<1x{WIDTH}xf32>"
    x, g = np.float32(random.normal(size=(ROWS, WIDTH))), np.float32(random.uniform(0.9, 1, WIDTH))
    values, lines = [np.float64(x)], []
    for i in range(steps):
        other = int(random.integers(i + 1))
        a, b, u, v, y = values[i], values[other], f"%y{i}", f"%y{other}", f"%y{i + 1}"
        match kinds[i % len(kinds)]:
            case "norm":
                lines += [f"{y} = norm.layer_norm {u} scale(%g) : ({t}, {p}) -> {t}"]
                values += [norm(a, g)]
            case "weighted":
                w = np.float32(random.uniform(0.9, 1, WIDTH))
                lines += [f'%w{i} = arith.constant dense<"0x{w.tobytes().hex()}"> : {p}']
                lines += [f"{y} = norm.layer_norm {u} scale(%w{i}) : ({t}, {p}) -> {t}"]
                values += [norm(a, w)]
            case "add":
                lines += [f"{y} = arith.addf {u}, {v} : {t}"]
                values += [a + b]
            case "flip":
                size = "%rows" if rows == "?" else rows
                lines += [
                    f"%e{i} = tensor.expand_shape {u} [[0], [1, 2]] "
                    f"output_shape [{size}, 2, {WIDTH // 2}] : {t} into {cube}",
                    f"%n{i} = arith.negf %e{i} : {cube}",
                    f"{y} = tensor.collapse_shape %n{i} [[0], [1, 2]] : {cube} into {t}",
                ]
                values += [-a]
            case "branch":
                lines += [
                    f"%s{i} = tensor.extract %y0[%c0, %c{i % 3}] : {t}",
                    f"%b{i} = arith.cmpf ogt, %s{i}, %zero : f32",
                    f"{y} = scf.if %b{i} -> {t} {{ scf.yield {u} : {t} }} else {{",
                    f"%m = arith.negf {u} : {t} scf.yield %m : {t} }}",
                ]
                values += [a if x[0, i % 3] > 0 else -a]
            case "loop":
                lines += [
                    f"{y} = scf.for %i = %c0 to %c2 step %c1 iter_args(%a = {u}) -> {t} {{",
                    f"%m = arith.addf %a, %y0 : {t} scf.yield %m : {t} }}",
                ]
                values += [a + 2 * values[0]]
            case "insert":
                # This writes to a copy of an argument that is read many times.
                place = f"[1, 0] [1, {WIDTH}] [1, 1]"
                lines += [
                    f"%r{i} = tensor.extract_slice {u}{place} : {t} to {flat}",
                    f"%p{i} = tensor.insert_slice %r{i} into %y0{place} : {flat} into {t}",
                    f"{y} = arith.addf %p{i}, {u} : {t}",
                ]
                values += [np.stack([x[0], a[1], x[2]]) + a]
    text = f"""func.func @main(%y0: {t}, %g: {p}) -> ({t}, {t}) {{
      %c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %c2 = arith.constant 2 : index
      %zero = arith.constant 0.0 : f32  %rows = tensor.dim %y0, %c0 : {t}
    """
    text += "\n".join([*lines, f"return %y{steps // 2 + 1}, %y{steps - 7} : {t}, {t} }}"])
    return text, (x, g), (values[steps // 2 + 1], values[steps - 7])


def check_values(steps, rows, *flags):
    text, arguments, expected = program(steps, rows)
    Path("long.mlir").write_text(text)
    for name, array in zip("xg", arguments, strict=True):
        np.save(name, array)
    files = ["--input", "x.npy", "--input", "g.npy", "--output", "0.npy", "--output", "1.npy"]
    subprocess.run(["norm-run", "long.mlir", *files, *flags], check=True, env=SCRIBBLING)
    for i, values in enumerate(expected):
        np.testing.assert_allclose(np.load(f"{i}.npy"), values, 1e-5, 1e-5, err_msg=str(flags))


def lowered_functions(steps, lowering):
    text, _, _ = program(steps, ROWS, ("norm", "weighted"))
    command = ["norm-opt", f"--norm-to-llvm=lowering={lowering}"]
    output = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    bodies = dict(re.findall(r"llvm\.func[^@]*@(\w+)(.*?)(?=llvm\.func|\Z)", output, re.DOTALL))

    def calls(caller, target):
        callees = re.findall(r"llvm\.call @(\w+)", bodies[caller])
        return sum(1 if callee == target else calls(callee, target) for callee in callees)

    assert calls("main", "malloc") == calls("main", "free") > steps // 2
    return [body for name, body in bodies.items() if name.startswith("norm_")]


def check_parts(steps, lowering):
    """What costs more than its length stays as long as it was, and no loop is emitted again."""
    few, many = (lowered_functions(count, lowering) for count in (steps, 2 * steps))
    longest = [max(body.count("\n") for body in bodies) for bodies in (few, many)]
    assert longest[1] <= 1.1 * longest[0], (lowering, longest)
    loops = [len(re.findall("llvm.cond_br", "".join(bodies))) for bodies in (few, many)]
    assert loops[0] == loops[1] > 0, (lowering, loops)


check_values(272, ROWS)
check_values(272, "?", "--threads=2", "--check")
check_values(48, "?", "--lowering=linalg")
check_parts(96, "simd")
check_parts(32, "linalg")
