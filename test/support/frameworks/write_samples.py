"""Rewrites test/transforms/raise/samples from the front ends in test/requirements.txt.

    PYTHONPATH=test .deps/venv/bin/python -m support.frameworks.write_samples [--mlir-opt PATH]

A sample keeps its leading comments, which hold its RUN and CHECK lines.
"""

import argparse
import itertools
import subprocess
from pathlib import Path

from support.frameworks import flax_blocks, joint_blocks, torch_blocks

FOLDER = Path(__file__).parents[2] / "transforms" / "raise" / "samples"
FUSED = (
    "torch-layer",
    "torch-layer-f16",
    "torch-layer-dynamic",
    "torch-add-layer",
    "torch-rms",
    "torch-group-silu",
    "torch-batch-add-relu",
    "torch-batch-training",
    "flax-layer",
)
JOINT = (
    "layer",
    "layer-by-hand-dynamic",
    "rms-residual",
    "rms-llama-f16",
    "batch-relu",
    "batch-tosa",
)


def write(name, source, mlir_opt, *passes):
    # Stock mlir-opt shows that the sample needs no other dialect, and drops its locations.
    command = [mlir_opt, *passes]
    body = subprocess.check_output(command, input=source, text=True)
    path = FOLDER / f"{name}.mlir"
    old = path.read_text().splitlines(keepends=True) if path.exists() else []
    header = itertools.takewhile(lambda line: line.startswith(("//", "\n")), old)
    path.write_text("".join(header) + body.rstrip() + "\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--mlir-opt", default="mlir-opt-22")
    mlir_opt = parser.parse_args().mlir_opt
    for prefix, blocks in (("torch", torch_blocks.BLOCKS), ("flax", flax_blocks.BLOCKS)):
        for block_name, block in blocks.items():
            name, source = f"{prefix}-{block_name}", str(block.export())
            write(name, source, mlir_opt)
            if name in FUSED:
                write(f"{name}-fused", source, mlir_opt, "--linalg-fuse-elementwise-ops", "--cse")
    for name in JOINT:
        write(f"joint/torch-{name}", str(joint_blocks.BLOCKS[name].export()), mlir_opt)
    write("joint/flax-group", flax_blocks.BLOCKS["group"].export_joint(), mlir_opt, "--cse")


if __name__ == "__main__":
    main()
