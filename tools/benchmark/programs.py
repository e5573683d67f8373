"""Writes a case as a function of the norm dialect."""

import json
from collections.abc import Sequence

from .cases import GROUPS, Case, Tensor


def _attributes(case: Case) -> str:
    gate = case.gate
    values = {
        "channel_axis": case.has_channels and case.parameter_axis,
        "num_groups": case.op == "group" and GROUPS,
        "training": case.op == "batch_train",
        "activation": case.activation,
        "return_sum": case.skip,
        "gate_at": gate and gate.at,
        "gate_activation": gate and gate.activation,
        "wrt": case.gradient and ["input", *case.differentiated[1:]],
    }
    return ", ".join(f"{name} = {json.dumps(value)}" for name, value in values.items() if value)


def function_text(case: Case, name: str, dynamic: Sequence[int] = (), repeats: int = 1) -> str:
    """A function that applies the case's op `repeats` times over. A slice's sizes stay static."""

    def type_of(tensor: Tensor) -> str:
        rank = len(tensor.shape)
        axes = (
            [case.parameter_axis] if rank == 1 else range(len(case.shape) - rank, len(case.shape))
        )
        sizes = [
            "?" if axis in dynamic and size == case.shape[axis] and not case.sliced_from else size
            for axis, size in zip(axes, tensor.shape, strict=True)
        ]
        return f"tensor<{'x'.join(map(str, [*sizes, tensor.element]))}>"

    types = {role: type_of(tensor) for role, tensor in case.operands.items()}
    arguments = ", ".join(f"%{role}: {type_}" for role, type_ in types.items())
    results = ", ".join(map(type_of, case.results.values()))
    lines, x = [], "%x"
    if case.sliced_from:
        rank, whole = len(case.shape), types["x"]
        x, types["x"] = "%part", type_of(Tensor(case.shape, case.element))
        window = f"{[0] * rank} {list(case.shape)} {[1] * rank}"
        lines.append(f"{x} = tensor.extract_slice %x{window} : {whole} to {types['x']}")

    op = f"norm.{case.op.removesuffix('_train')}_norm{'_grad' if case.gradient else ''}"
    rest = "".join(f" {role}(%{role})" for role in types if role != "x")
    rest += f" {{{_attributes(case)}}} : ({', '.join(types.values())}) -> ({results})"
    for i in range(repeats):
        values = [f"%{role}{i}" for role in case.results]
        lines.append(f"{', '.join(values)} = {op} {x}{rest}")
        x = values[0]
    lines.append(f"return {', '.join(values)} : {results}")
    body = "".join(f"  {line}\n" for line in lines)
    return f"func.func @{name}({arguments}) -> ({results}) {{\n{body}}}\n"
