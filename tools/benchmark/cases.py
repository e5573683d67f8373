"""The norms that are timed."""

from dataclasses import dataclass
from typing import Literal

Op = Literal["layer", "rms", "instance", "group", "batch", "batch_train"]
EPSILON = 1e-5
GROUPS = 32


@dataclass(frozen=True)
class Case:
    op: Op
    shape: tuple[int, ...]  # in the order of memory
    element: str = "f32"
    channels_last: bool = False
    fused: bool = False  # followed by a residual add and ReLU
    dynamic: tuple[int, ...] = ()  # the axes that the compiler is not told

    @property
    def name(self) -> str:
        words = [self.op, "x".join(map(str, self.shape)), self.element]
        flags = {"nhwc": self.channels_last, "add+relu": self.fused, "dyn": self.dynamic}
        return " ".join(words + [word for word, is_set in flags.items() if is_set])

    @property
    def has_channels(self) -> bool:
        return self.op not in ("layer", "rms")

    @property
    def parameter_axis(self) -> int:
        return 1 if self.has_channels and not self.channels_last else len(self.shape) - 1

    @property
    def channels(self) -> int:
        return self.shape[self.parameter_axis]

    @property
    def groups(self) -> int:
        return GROUPS if self.op == "group" else self.channels

    @property
    def operands(self) -> list[str]:
        return [
            "x",
            "scale",
            *(["bias"] if self.op != "rms" else []),
            *(["mean", "variance"] if self.op == "batch" else []),
            *(["residual"] if self.fused else []),
        ]


# Layers of well-known models.
STANDARD = [
    Case("layer", (128, 768)),
    Case("layer", (4096, 768)),
    Case("layer", (3136, 96)),
    Case("layer", (4096, 4096)),
    Case("layer", (4096, 768), dynamic=(0,)),
    Case("layer", (4096, 768), "f16"),
    Case("layer", (4096, 768), "bf16"),
    Case("rms", (512, 4096)),
    Case("rms", (512, 4096), "bf16"),
    Case("instance", (1, 128, 64, 64)),
    Case("instance", (1, 64, 64, 128), channels_last=True),
    Case("group", (2, 320, 64, 64)),
    Case("group", (2, 1280, 16, 16)),
    Case("group", (2, 64, 64, 320), channels_last=True),
    Case("batch", (8, 64, 56, 56)),
    Case("batch", (8, 2048, 7, 7)),
    Case("batch", (8, 56, 56, 64), channels_last=True),
    Case("batch", (8, 256, 28, 28), fused=True),
    Case("batch_train", (32, 64, 28, 28)),
    Case("batch_train", (32, 28, 28, 64), channels_last=True),
]

# Shapes where a kernel that is tuned for the ones above tends to fall off a cliff.
AWKWARD = [
    Case("layer", (100000, 3)),
    Case("layer", (40000, 7)),
    Case("layer", (20000, 16)),
    Case("layer", (10000, 33)),
    Case("layer", (500, 1001)),
    Case("layer", (1, 4194304)),
    Case("rms", (8192, 64)),
    Case("rms", (300, 2047), "f16"),
    Case("instance", (16, 512, 3, 3)),
    Case("instance", (8, 512, 7, 7)),
    Case("instance", (2, 224, 224, 3), channels_last=True),
    Case("group", (16, 512, 2, 2)),
    Case("group", (8, 256, 7, 7)),
    Case("group", (2, 56, 56, 64), channels_last=True),
    Case("group", (4, 28, 28, 96), channels_last=True),
    Case("group", (2, 8, 8, 2560), channels_last=True),
    Case("batch", (1024, 1000)),
    Case("batch", (32, 512, 2, 2)),
    Case("batch", (1, 256, 14, 14)),
    Case("batch", (4, 224, 224, 3), channels_last=True),
    Case("batch_train", (256, 1024)),
    Case("batch_train", (16384, 10)),
    Case("batch_train", (32, 512, 7, 7)),
    Case("batch_train", (8, 256, 14, 14)),
]

SUITES = {"standard": STANDARD, "awkward": AWKWARD}
