"""The cases that are timed."""

from dataclasses import replace

from .cases import Case, Gate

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
    Case("batch", (8, 256, 28, 28), residual=True, activation="relu"),
    Case("batch_train", (32, 64, 28, 28)),
    Case("batch_train", (32, 28, 28, 64), channels_last=True),
]

EVERYDAY = [
    Case("layer", (1, 768)),
    Case("layer", (197, 768)),
    Case("layer", (1500, 384)),
    Case("layer", (512, 1024), skip=True),
    Case("layer", (1024, 1280), "f16"),
    Case("rms", (1, 4096), "bf16"),
    Case("rms", (128, 2048)),
    Case("rms", (512, 4096), "bf16", skip=True),
    Case("instance", (4, 64, 128, 128)),
    Case("group", (1, 512, 32, 32)),
    Case("group", (1, 32, 32, 640), channels_last=True),
    Case("batch", (1, 256, 56, 56)),
    Case("batch_train", (16, 128, 28, 28)),
    Case("batch_train", (16, 14, 14, 256), channels_last=True),
]

SHORT = [
    Case("layer", (100000, 3)),
    Case("layer", (40000, 7)),
    Case("layer", (20000, 16)),
    Case("layer", (12000, 24)),
    Case("layer", (10000, 33)),
    Case("rms", (30000, 8)),
    Case("rms", (8192, 64)),
    Case("instance", (16, 512, 3, 3)),
    Case("instance", (8, 512, 7, 7)),
    Case("group", (16, 512, 2, 2)),
    Case("batch", (32, 512, 2, 2)),
    Case("batch_train", (32, 512, 7, 7)),
]

# SiLU and GELU, and f32 parameters on bf16, as under autocast.
ACTIVATIONS = [
    Case("group", (1, 320, 32, 32), activation="silu"),
    Case("group", (1, 320, 32, 32), activation="gelu"),
    Case("group", (1, 320, 32, 32), activation="gelu_tanh"),
    Case("group", (2, 64, 64, 320), channels_last=True, activation="silu"),
    Case("group", (2, 640, 32, 32), "bf16", parameter_element="f32", activation="silu"),
    Case("layer", (1024, 512), activation="gelu"),
    Case("batch", (8, 96, 56, 56), activation="silu"),
    Case("layer", (4096, 768), "bf16", parameter_element="f32"),
    Case("rms", (512, 2048), "bf16", parameter_element="f32"),
    Case("batch", (8, 56, 56, 64), "bf16", channels_last=True, parameter_element="f32"),
]

_SILU_INPUT, _SILU_OUTPUT = Gate("input", "silu"), Gate("output", "silu")
_SAMPLES = (2, 1, 1152)

# The layers that today's models wrap in a gate, an activation or a change of type.
FUSED = [
    Case("rms", (512, 5120), gate=_SILU_INPUT, model="Mamba2"),
    Case("rms", (256, 8, 1024), gate=_SILU_INPUT, parameter_shape=(8, 1024), model="Mamba2"),
    Case("rms", (16384, 128), "bf16", gate=_SILU_OUTPUT, model="Qwen3-Next"),
    Case("rms", (512, 2304), "bf16", parameter_element="f32", model="Gemma"),
    Case("rms", (512, 32, 128), "bf16", sliced_from=(512, 48, 128), model="Qwen3"),
    Case(
        "layer",
        (2, 1024, 1152),
        skip=True,
        gate=Gate("input", shape=_SAMPLES),
        parameter_shape=_SAMPLES,
        model="DiT",
    ),
    Case("batch", (8, 144, 56, 56), activation="relu6", model="MobileNet"),
    Case("batch", (8, 14, 14, 672), channels_last=True, activation="hardswish", model="MobileNet"),
    Case("batch_train", (32, 192, 28, 28), activation="relu6", model="MobileNet"),
    Case(
        "batch_train",
        (32, 14, 14, 480),
        channels_last=True,
        activation="hardswish",
        model="MobileNet",
    ),
    Case("instance", (1, 32, 256, 256), activation="leaky_relu", model="nnU-Net"),
    Case("rms", (512, 2560), skip=True, result_element="bf16", model="Mamba"),
    Case("rms", (512, 4096), gate=Gate("output")),
]

QUANTIZED = [
    replace(case, element=element, result_element=case.result_element or "i8", finds_scale=per_row)
    for case, element, per_row in (
        (Case("layer", (4096, 768)), "f32", True),
        (Case("layer", (197, 1024)), "bf16", True),
        (Case("rms", (128, 2048)), "f32", True),
        (Case("rms", (512, 4096)), "bf16", True),
        (Case("rms", (512, 3072), skip=True), "bf16", True),
        (Case("rms", (512, 4096), result_element="f8E4M3FN"), "bf16", True),
        (Case("layer", (4096, 768)), "f32", False),
        (Case("layer", (3136, 96)), "f32", False),
        (Case("layer", (1500, 384)), "bf16", False),
        (Case("rms", (512, 4096)), "f32", False),
        (Case("rms", (128, 2048)), "bf16", False),
        (Case("group", (1, 32, 32, 640), channels_last=True), "f32", False),
    )
]

GRADIENTS = [
    replace(case, gradient=True)
    for case in (
        Case("layer", (4096, 768), model="BERT"),
        Case("layer", (3136, 96), model="Swin"),
        Case("rms", (512, 4096), model="Llama"),
        Case("rms", (16384, 128), model="Qwen3"),
        Case("instance", (1, 256, 64, 64), model="CycleGAN"),
        Case("instance", (1, 64, 64, 256), channels_last=True, model="CycleGAN"),
        Case("group", (2, 320, 64, 64), model="U-Net"),
        Case("group", (2, 32, 32, 640), channels_last=True, model="U-Net"),
        Case("group", (2, 640, 32, 32), activation="silu", model="U-Net"),
        Case("batch", (2, 256, 50, 68), model="DETR"),
        Case("batch_train", (16, 256, 28, 28), residual=True, activation="relu", model="ResNet"),
        Case("batch_train", (32, 128, 28, 28), model="ResNet"),
        Case("batch_train", (32, 512, 7, 7), model="ResNet"),
        Case("batch_train", (32, 28, 28, 128), channels_last=True, model="ResNet"),
        Case(
            "batch_train",
            (32, 14, 14, 256),
            "bf16",
            channels_last=True,
            parameter_element="f32",
            model="ResNet",
        ),
    )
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

SUITES = {
    "standard": STANDARD,
    "everyday": EVERYDAY,
    "short": SHORT,
    "activations": ACTIVATIONS,
    "fused": FUSED,
    "quantized": QUANTIZED,
    "gradients": GRADIENTS,
    "awkward": AWKWARD,
}
DEFAULT_SUITES = [name for name in SUITES if name != "awkward"]

_FOUR_NORMS = [
    Case("layer", (512, 768)),
    Case("layer", (3136, 96)),
    Case("rms", (128, 2048)),
    Case("rms", (512, 4096)),
    Case("group", (1, 320, 32, 32)),
    Case("group", (2, 1280, 16, 16)),
    Case("instance", (1, 128, 64, 64)),
    Case("instance", (8, 512, 7, 7)),
]

# For the linalg lowering and IREE.
COMPILER_SUITES = {
    "forward": _FOUR_NORMS,
    "odd sizes and half types": [
        Case("layer", (500, 1001)),
        Case("rms", (300, 2047)),
        Case("layer", (197, 768), "f16"),
        Case("rms", (512, 2048), "bf16"),
    ],
    "channels last": [
        Case("instance", (1, 64, 64, 128), channels_last=True),
        Case("group", (1, 32, 32, 640), channels_last=True),
        Case("batch_train", (16, 14, 14, 256), channels_last=True),
    ],
    "dynamic sizes": [
        Case("layer", (512, 768), dynamic=(0,)),
        Case("layer", (1500, 384), dynamic=(0, 1)),
        Case("rms", (512, 2048), dynamic=(0, 1)),
        Case("group", (2, 320, 32, 32), dynamic=(0, 2, 3)),
        Case("instance", (2, 64, 64, 64), dynamic=(0, 2, 3)),
    ],
    "gradients": [replace(case, gradient=True) for case in _FOUR_NORMS[::2]],
}

ACCURACY = [
    replace(case, gradient=gradient)
    for gradient in (False, True)
    for case in (
        Case("layer", (128, 768)),
        Case("group", (2, 320, 64, 64)),
        Case("batch_train", (32, 64, 28, 28)),
    )
]
