# RUN: %python %s
"""An editor's session: it opens a file, asks about an operand, and then breaks the op."""

import io
import json
import subprocess

FILE = {"uri": "file:///layer.mlir"}
VALID = """\
func.func @layer(%x: tensor<2x8xf32>, %gain: tensor<8xf32>) -> tensor<2x8xf32> {
  %first = norm.rms_norm %x : (tensor<2x8xf32>) -> tensor<2x8xf32>
  %y = norm.layer_norm %first scale(%gain) : (tensor<2x8xf32>, tensor<8xf32>) -> tensor<2x8xf32>
  return %y : tensor<2x8xf32>
}
"""
INVALID = VALID.replace("tensor<8xf32>", "tensor<7xf32>")


def range_of(word, line):
    start = VALID.splitlines()[line].index(word)
    return {
        "start": {"line": line, "character": start},
        "end": {"line": line, "character": start + len(word)},
    }


def question(name, method, word):
    """Asks about a word of the layer norm."""
    place = {"textDocument": FILE, "position": range_of(word, 2)["start"]}
    return {"id": name, "method": f"textDocument/{method}", "params": place}


def exchange(messages):
    bodies = [json.dumps({"jsonrpc": "2.0", **message}).encode() for message in messages]
    framed = b"".join(b"Content-Length: %d\r\n\r\n%s" % (len(body), body) for body in bodies)
    output = io.BytesIO(subprocess.check_output(["norm-lsp-server"], input=framed))
    while header := output.readline():
        assert output.readline() == b"\r\n"
        yield json.loads(output.read(int(header.removeprefix(b"Content-Length: "))))


opened = {"textDocument": {**FILE, "languageId": "mlir", "version": 1, "text": VALID}}
changed = {"textDocument": {**FILE, "version": 2}, "contentChanges": [{"text": INVALID}]}
session = [
    {"id": "start", "method": "initialize", "params": {"capabilities": {}}},
    {"method": "initialized", "params": {}},
    {"method": "textDocument/didOpen", "params": opened},
    question("hover", "hover", "%first"),
    question("input", "definition", "%first"),
    question("scale", "definition", "%gain"),
    {"method": "textDocument/didChange", "params": changed},
    {"id": "stop", "method": "shutdown"},
    {"method": "exit"},
]
replies = list(exchange(session))
# lit shows this after a failure.
print(json.dumps(replies, indent=1))
answers = {reply["id"]: reply["result"] for reply in replies if "id" in reply}
diagnostics = {
    reply["params"]["version"]: reply["params"]["diagnostics"]
    for reply in replies
    if reply.get("method") == "textDocument/publishDiagnostics"
}

assert diagnostics[1] == []
assert answers["hover"]["range"] == range_of("%first", 2)
assert "norm.rms_norm" in answers["hover"]["contents"]["value"]
assert "tensor<2x8xf32>" in answers["hover"]["contents"]["value"]
assert answers["input"] == [{**FILE, "range": range_of("%first", 1)}]
assert answers["scale"] == [{**FILE, "range": range_of("%gain", 0)}]

(error,) = diagnostics[2]
assert error["severity"] == 1
assert error["range"] == range_of("norm.layer_norm", 2)
assert "scale tensor<7xf32> does not broadcast onto tensor<2x8xf32>" in error["message"]
