# RUN: %python %s
"""What a later ONNX adds stops nothing that doesn't need it."""

import subprocess

from support.onnx.onnx_bytes import attribute, field, floats, graph, model, node, tensor, value


def run(command, *initializers, opset=29, extra=()):
    norms = [node("LayerNormalization", [x, "g"], [y]) for x, y in ("xt", "ty")]
    weights = [floats("g", [2, 3]), *initializers]
    body = graph([*norms, *extra], [value("x", [2])], [value("y")], weights)
    done = subprocess.run(
        [*command, "-"], input=model(body, [("", opset)]), capture_output=True, check=True
    )
    return done.stdout.decode(), done.stderr.decode()


RUN, IMPORT = ["norm-run"], ["norm-translate", "--import-onnx"]
result, _ = run(RUN, opset=17)
for opset in (27, 28, 29):
    assert run(RUN, opset=opset) == (result, ""), opset
output, messages = run(RUN, opset=30)
assert output == result and messages.count("warning: opset 30 of ai.onnx is newer") == 1, messages

future = tensor("w", [3], 99, raw=b"?")
output, messages = run(RUN, future)
assert output == result and '"w": ' in messages and "element type 99" in messages, messages
output, _ = run([*IMPORT, "--extract"], future, extra=[node("Other", ["w"], ["z"])])
assert output.count("norm.layer_norm") == 2, output

# The codes 0x08, 0x28, 0x1F, 0x01 and 0x0C, packed, and with a value for each.
packed = attribute("a", "t", tensor("", [5], 27, raw=b"\x08\xfa\x05\x0c"))
listed = attribute("b", "t", tensor("", [5], 28) + field(5, [0x08, 0x28, 0x1F, 0x01, 0x0C]))
output, messages = run(IMPORT, extra=[node("Other", [], ["z"], packed, listed)])
for values, name in (((1, -1, 7.5, 0.125, 1.5), "E2M3"), ((0.5, -0.5, 28, 0.0625, 1), "E3M2")):
    text = f"dense<[{', '.join(f'{v:e}' for v in values)}]> : tensor<5xf6{name}FN>"
    assert text in output and not messages, (text, output)
