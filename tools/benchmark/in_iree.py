"""A case under IREE: as PyTorch's export spells it out, and through each of our lowerings."""

import functools
import subprocess
from collections.abc import Sequence
from importlib import metadata
from typing import Any

import numpy as np
import torch
from iree import compiler, runtime
from iree.compiler.extras.fx_importer import FxImporter
from torch._decomp import get_decompositions

from . import pytorch
from .data import DTYPES, Contender, Data
from .programs import function_text
from .reference import Array

aten = torch.ops.aten
# What IREE's front end has no lowering for.
DECOMPOSED = [
    aten._fused_rms_norm,
    aten._native_batch_norm_legit,
    aten._native_batch_norm_legit_no_training,
    aten.native_batch_norm_backward,
    aten.native_group_norm,
    aten.native_group_norm_backward,
    aten.native_layer_norm_backward,
]
ELEMENTS = {
    "f32": runtime.HalElementType.FLOAT_32,
    "f16": runtime.HalElementType.FLOAT_16,
    "bf16": runtime.HalElementType.BFLOAT_16,
}


def version() -> str:
    return metadata.version("iree-base-compiler")


@functools.cache
def _config(threads: int) -> Any:
    if threads == 1:
        return runtime.Config("local-sync")
    runtime.flags.parse_flags(f"--task_topology_group_count={threads}")
    return runtime.Config(device=runtime.get_device("local-task", cache=False))


def _contender(
    text: str, arguments: Sequence[tuple[Array, str]], data: Data, threads: int
) -> Contender:
    """Calls the VM with buffers that are on the device already."""
    config = _config(threads)
    flags = ["--iree-llvmcpu-target-cpu=host"]
    binary = compiler.compile_str(text, target_backends=["llvm-cpu"], extra_args=flags)
    module = runtime.VmModule.copy_buffer(config.vm_instance, binary)
    context = runtime.VmContext(config.vm_instance, [*config.default_vm_modules, module])
    function = module.lookup_function("main")
    inputs = runtime.VmVariantList(len(arguments))
    for array, element in arguments:
        inputs.push_ref(
            config.device.allocator.allocate_buffer_copy(
                runtime.MemoryType.DEVICE_LOCAL,
                runtime.BufferUsage.DEFAULT,
                config.device,
                array.view(f"u{array.itemsize}"),
                ELEMENTS[element],
            )
        )

    def run() -> Any:
        outputs = runtime.VmVariantList(len(data.outputs))
        context.invoke(function, inputs, outputs)
        return outputs

    def results() -> list[Array]:
        outputs = run()
        views = (outputs.get_as_object(i, runtime.HalBufferView) for i in range(outputs.size))
        return [
            view.map().asarray(view.shape, np.dtype(DTYPES[tensor.element])).copy()
            for view, tensor in zip(views, data.case.results.values(), strict=True)
        ]

    return Contender(run, results)


def lowered(data: Data, threads: int, lowering: str) -> Contender:
    case = data.case
    command = ["norm-opt", f"--convert-norm-to-{lowering}"]
    text = subprocess.check_output(
        command, input=function_text(case, "main", case.dynamic), text=True
    )
    arguments = [(data.operands[name], tensor.element) for name, tensor in case.operands.items()]
    return _contender(text, arguments, data, threads)


def spelled_out(data: Data, threads: int) -> Contender:
    """IREE's tensors have no strides, so channels last is a transpose at each end."""
    case = data.case
    layer, tensors = pytorch.prepare(data, threads)
    moved = {name for name in case.operands if case.channels_last and tensors[name].ndim > 1}

    class Model(torch.nn.Module):
        def forward(self, *values: torch.Tensor) -> Any:
            given = zip(tensors, values, strict=True)
            results = layer({n: v.movedim(-1, 1) if n in moved else v for n, v in given})
            return tuple(y.movedim(1, -1) if moved and y.ndim > 1 else y for y in results)

    values = [(v.movedim(1, -1) if n in moved else v).contiguous() for n, v in tensors.items()]
    sizes = {
        name: dict.fromkeys(case.dynamic, torch.export.Dim.AUTO) if value.ndim > 1 else None
        for name, value in tensors.items()
    }
    program = torch.export.export(Model(), tuple(values), dynamic_shapes=(tuple(sizes.values()),))
    importer = FxImporter()
    importer.import_frozen_program(program.run_decompositions(get_decompositions(DECOMPOSED)))
    elements = {dtype: name for name, dtype in pytorch.DTYPES.items()}
    arguments = [
        (value.view(torch.uint8).numpy().view(f"u{value.itemsize}"), elements[value.dtype])
        for value in values
    ]
    return _contender(str(importer.module), arguments, data, threads)
