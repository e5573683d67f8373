# RUN: %python %s
"""--norm-to-nvidia on whole functions. The emulator refuses host pointers, and leaks."""

import numpy as np

from support.running.gpu_runner import GpuRunner
from support.running.runners import RunError

x = np.random.default_rng(0).normal(3, 1, (6, 40)).astype(np.float32)
WEIGHTS = np.linspace(0.5, 1.5, 40).round(3)


def rms(v):
    return v / np.sqrt((v.astype(float) ** 2).mean(-1, keepdims=True) + 1e-5)


def layer(v):
    return rms(v - v.astype(float).mean(-1, keepdims=True))


def program(body, result="!x", more=""):
    return f"""!x = tensor<6x40xf32>
    {more}
    func.func @main(%x: !x) -> {result} {{
      {body}
      return %y : {result}
    }}"""


def check(source, expected):
    (found,) = GpuRunner(source, "nvidia").call("main", [x], [(expected.shape, np.float32)])
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5)


def check_refused(source, message):
    try:
        GpuRunner(source, "nvidia")
    except RunError as error:
        assert message in str(error), error
    else:
        raise AssertionError(f"no error for {source}")


check(
    program(
        f"""%g = arith.constant dense<{WEIGHTS.tolist()}> : tensor<40xf32>
        %a = call @first(%x) : (!x) -> !x
        %y = norm.rms_norm %a scale(%g) : (!x, tensor<40xf32>) -> !x""",
        more="""func.func private @first(%x: !x) -> !x attributes {no_inline} {
          %y = norm.layer_norm %x : (!x) -> !x
          return %y : !x
        }""",
    ),
    rms(layer(x)) * WEIGHTS,
)
check(
    program("""%c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %y = scf.for %i = %c0 to %c3 step %c1 iter_args(%v = %x) -> !x {
      %n = norm.layer_norm %v skip(%x) : (!x, !x) -> !x
      scf.yield %n : !x
    }"""),
    layer(layer(layer(x + x) + x) + x),
)
check(program("%y = arith.constant dense<2.0> : !x"), np.full(x.shape, 2))

# Slices that are aligned for vectors, that are not, and that have a stride.
for start, step in (8, 1), (3, 1), (4, 2):
    part = "tensor<5x16xf32>"
    body = f"""%s = tensor.extract_slice %x[1, {start}] [5, 16] [1, {step}] : !x to {part}
    %y = norm.layer_norm %s : ({part}) -> {part}"""
    check(program(body, part), layer(x[1:, start::step][:, :16]))

# In place: in one launch and in several, and with a gradient that overwrites what its sums read.
IN_PLACE = """!x = memref<{0}x{1}xf32>
!s = memref<{1}xf32{2}>
func.func @main(%x: !x, %g: memref<{1}xf32>, %y: !x, %dg: !s) {{
  memref.copy %x, %y : !x to !x
  norm.layer_norm.into %y outs(%y) : (!x, !x) -> ()
  norm.rms_norm_grad.into %x scale(%g) grad(%y) outs(%y, %dg) {{wrt = ["input", "scale"]}}
      : (!x, memref<{1}xf32>, !x, !x, !s) -> ()
  return
}}"""
for shape in (1100, 64), (2, 200000):
    v = np.random.default_rng(1).normal(3, 1, shape).astype(np.float32)
    inputs = v, np.ones(shape[1], np.float32)
    runner = GpuRunner(IN_PLACE.format(*shape, ""), "nvidia")
    dx, dg = runner.call("main", inputs, [(each.shape, np.float32) for each in inputs])
    h, grad = rms(v), layer(v)
    expected = (grad - h * (grad * h).mean(-1, keepdims=True)) * h / v
    np.testing.assert_allclose(dx, expected, rtol=1e-5, atol=1e-5)
    np.testing.assert_allclose(dg, (grad * h).sum(0), rtol=1e-5, atol=1e-5 * shape[0] ** 0.5)

check_refused(IN_PLACE.format(4, 8, ", strided<[2]>"), "a summed gradient needs a dense buffer")
check_refused(program("%y = math.exp %x : !x"), "would run on the host")
check_refused(
    program(
        "%y = tensor.extract_slice %x[0, 0] [6, 8] [1, 1] : !x to !y", "!y", "!y = tensor<6x8xf32>"
    ),
    "can't copy a strided buffer",
)
