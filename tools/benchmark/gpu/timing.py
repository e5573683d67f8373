"""Times a case's PTX on an NVIDIA GPU, beside PyTorch and a copy of as many bytes."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import torch

from .. import pytorch
from ..cases import QUANT_SCALE, Case
from ..data import LAST_PLACE
from ..programs import function_text
from . import ir, ptx
from .cuda import Cuda
from .host import Fault, Host, Memory, dense

CALLS_PER_GRAPH = 10
Tensors = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Program:
    case: Case
    text: str
    binaries: dict[str, bytes]


@dataclass(frozen=True)
class CudaTiming:
    case: Case
    seconds: float
    copy_seconds: float
    pytorch_seconds: float


def compile_case(case: Case) -> Program:
    text = ir.lower(function_text(case, "main", case.dynamic), "nvidia")
    return Program(case, text, ptx.binaries(text))


def _operands(case: Case) -> Tensors:
    torch.manual_seed(0)
    found = {}
    for name, tensor in case.operands.items():
        values = torch.empty(tensor.shape, dtype=pytorch.DTYPES[tensor.element], device="cuda")
        values = values.uniform_(0.5, 1.5) if name in ("scale", "variance") else values.normal_()
        found[name] = values.fill_(QUANT_SCALE) if name == "quant_scale" else values
    return found


def _as_pytorch_sees(case: Case, tensor: torch.Tensor) -> torch.Tensor:
    return tensor.movedim(-1, 1) if case.channels_last and tensor.ndim > 1 else tensor


def _in_pytorch(case: Case, operands: Tensors) -> Callable[[], Sequence[torch.Tensor]]:
    """Its backward pass has the statistics that the forward pass saved."""
    tensors = {name: _as_pytorch_sees(case, each).detach() for name, each in operands.items()}
    if not case.op.startswith("batch"):
        # Its other norms take no parameters of a wider type.
        tensors |= {name: tensors[name].to(tensors["x"].dtype) for name in case.parameters}
        case = replace(case, parameter_element=None)
    if not case.gradient:
        return lambda: pytorch.forward(case, tensors)
    inputs = [tensors[name].requires_grad_() for name in ("x", *case.parameters)]
    y = pytorch.norm(case, tensors["x"], tensors)
    return lambda: torch.autograd.grad(y, inputs, tensors["grad"], retain_graph=True)


def _check(case: Case, operands: Tensors, results: Tensors) -> None:
    """Against PyTorch in f64, which rounds at other places. The tests hold the exact bounds."""
    expected = _in_pytorch(case, {name: each.double() for name, each in operands.items()})()
    for (name, found), wanted in zip(results.items(), expected, strict=True):
        element = case.results[name].element
        terms = math.prod(case.shape) / found.numel() if case.gradient else 1
        size = wanted.double().abs()
        places = LAST_PLACE.get(case.element, 0) + LAST_PLACE.get(element, 0)
        bound = (1e-5 + 4 * places) * (math.sqrt(terms) + size)
        bound += {"i8": 1, "f8E4M3FN": size / 7 + 0.01}.get(element, 0)
        error = _as_pytorch_sees(case, found).double() - wanted.double()
        if not (error.abs() <= bound).all():
            raise Fault(f"{case.name} has a wrong {name}")


def _seconds(run: Callable[[], object], rounds: int) -> float:
    """A graph leaves out the host's time, and that of allocations."""
    run()
    graph = torch.cuda.CUDAGraph()
    graph.capture_begin()
    for _ in range(CALLS_PER_GRAPH):
        run()
    graph.capture_end()
    events = [torch.cuda.Event(enable_timing=True) for _ in range(rounds + 1)]
    for event in events:
        graph.replay()
        event.record()
    torch.cuda.synchronize()
    times = map(torch.cuda.Event.elapsed_time, events, events[1:])
    return 1e-3 * float(statistics.median(times)) / CALLS_PER_GRAPH


def time_program(program: Program, rounds: int) -> CudaTiming:
    case = program.case
    with torch.cuda.stream(torch.cuda.Stream()):
        operands = _operands(case)
        results = {
            name: torch.empty(tensor.shape, dtype=pytorch.DTYPES[tensor.element], device="cuda")
            for name, tensor in case.results.items()
        }
        for each in results.values():
            each.view(torch.uint8).fill_(0xFF)
        device = Cuda(program.binaries)
        tensors = (*operands.values(), *results.values())
        buffers = [dense(Memory(each, each.numel()), tuple(each.shape)) for each in tensors]
        Host(program.text, device, True).call("main", buffers)
        _check(case, operands, results)
        source, target = torch.randn(2, case.bytes // 8, device="cuda")
        # The driver's copy may go to a copy engine, which is slower than a kernel.
        copies = lambda: target.copy_(source), lambda: torch.neg(source, out=target)
        timing = CudaTiming(
            case,
            _seconds(device.launch_again, rounds),
            min(_seconds(each, rounds) for each in copies),
            _seconds(_in_pytorch(case, operands), rounds),
        )
    torch.cuda.empty_cache()
    return timing
