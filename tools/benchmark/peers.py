"""The libraries that our kernels are compared with."""

from typing import Protocol

from . import inductor, onednn, onnx_runtime, open_vino, pytorch
from .data import Contender, Data


class Peer(Protocol):
    def forms(self, data: Data, threads: int) -> list[Contender]:
        """The ways in which it can compute the case, if any. The fastest is timed."""

    def version(self) -> str: ...


PEERS: dict[str, Peer] = {
    "oneDNN": onednn,
    "ORT": onnx_runtime,
    "OpenVINO": open_vino,
    "PyTorch": pytorch,
    "Inductor": inductor,
}
