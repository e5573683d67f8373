"""A published PyTorch model on its way through torch-mlir, stock mlir-opt and norm-run."""

import tempfile
from pathlib import Path

import torch

from support.frameworks import torch_export
from support.ir import programs
from support.running import iree_runner
from support.running.runners import run_tool

# Times 1 + |y|. Both sides sum thousands of f32 products in each layer, in different orders.
_BOUND = 1e-4


class ExportedModel:
    """`forward` takes the model and the inputs, and gives one tensor."""

    def __init__(self, plugin, model, forward, inputs):
        self._plugin, self._inputs = plugin, [x.numpy() for x in inputs]
        self._folder = tempfile.TemporaryDirectory()
        self._exported = Path(self._folder.name, "exported.mlir")
        self._optimized = Path(self._folder.name, "optimized.mlirbc")
        module = torch_export.Function(forward, model.eval())
        with torch.no_grad():
            self._expected = module(*inputs).numpy()
            torch_export.write(torch_export.export(module, inputs), self._exported)

    def optimize(self, pipeline):
        """Gives the result as text, without its weights."""
        return programs.stock_mlir_opt(self._plugin, self._exported, self._optimized, pipeline)

    def assert_matches_pytorch(self):
        """Runs the result of the last `optimize`."""
        actual = programs.run(self._optimized, self._inputs)
        problem = programs.mismatch("the result", actual, self._expected, _BOUND)
        assert not problem, problem

    def assert_matches_pytorch_in_iree(self, conversion):
        """The same, through the plugin's pass of that name."""
        module = Path(self._folder.name, "iree.mlir")
        passes = f"--pass-pipeline=builtin.module({conversion})"
        plugin = f"--load-dialect-plugin={self._plugin}"
        run_tool("mlir-opt", plugin, passes, self._optimized, "-o", module)
        actual = iree_runner.load(module).main(*self._inputs).to_host()
        problem = programs.mismatch("the result", actual, self._expected, _BOUND)
        assert not problem, problem


def text_encoder(plugin, model, tokenizer):
    """The last token is padding, so that the mask matters."""
    tokens = tokenizer(["The river froze early."], return_tensors="pt")
    ids = torch.nn.functional.pad(tokens.input_ids, (0, 1), value=tokenizer.pad_token_id)
    mask = torch.nn.functional.pad(tokens.attention_mask, (0, 1))

    def forward(model, ids, mask):
        return model(ids, attention_mask=mask).last_hidden_state

    return ExportedModel(plugin, model, forward, [ids, mask])
