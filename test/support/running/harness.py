"""Runs cases along the paths that the command line picks, and judges them by the reference."""

import argparse
import re
import shlex
import sys
import tempfile
from pathlib import Path

from support.oracles import bounds, gradient_reference
from support.running.gpu_runner import GpuRunner
from support.running.runners import (
    CompiledRunner,
    EmulatedRunner,
    NormRunRunner,
    RunError,
    run_tool,
)

PATHS = ("simd", "linalg", "decomposed-simd", "decomposed-linalg")
IREE_PATHS = {"iree-linalg": "--convert-norm-to-linalg", "iree-simd": "--convert-norm-to-iree"}
# The size of the subgroups that the emulator gives a WebGPU target. Those of 24 are not all full.
EMULATED_PATHS = {"emulated": 1, "emulated-4": 4, "emulated-24": 24, "emulated-128": 128}
WEBGPU_PATHS = ("webgpu", "webgpu-subgroups", *EMULATED_PATHS)
# In the emulator, and as PTX on a GPU.
NVIDIA_PATHS = ("nvidia", "cuda")


def argument_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--paths",
        nargs="+",
        choices=(*PATHS, *IREE_PATHS, *WEBGPU_PATHS, *NVIDIA_PATHS),
        default=PATHS,
    )
    parser.add_argument(
        "--tool", choices=("norm-compile", "norm-run", "qemu-aarch64"), default="norm-compile"
    )
    parser.add_argument("--flags", default="", help="further flags for the tool: --flags='...'")
    parser.add_argument("--vector-bits", type=int, help="of the SIMD path; default: this CPU's")
    parser.add_argument("--iree-options", default="", help="of --convert-norm-to-iree")
    parser.add_argument("--guard", choices=("after", "before"), default="after")
    parser.add_argument("--only", metavar="NAME", help="run just the cases of this name")
    parser.add_argument("--without", metavar="START", help="leave out names that start so")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="run each Nth function")
    return parser


def load(source, path, folder, options):
    """Gives a runner for the MLIR text `source`."""
    module = Path(tempfile.mkdtemp(dir=folder)) / "module.mlir"
    module.write_text(source)
    if path.startswith("webgpu"):
        flags = ["--device=webgpu", *(["--no-subgroups"] if path == "webgpu" else [])]
        return NormRunRunner(module, [*flags, *shlex.split(options.flags)])
    if size := EMULATED_PATHS.get(path):
        # What is emulated must translate too.
        run_tool("norm-translate", "--mlir-to-wgsl", module, *(["--subgroups"] if size > 1 else []))
        return GpuRunner(source, "webgpu-subgroups" if size > 1 else "webgpu", size)
    if path in NVIDIA_PATHS:
        return GpuRunner(source, "nvidia", on_cuda=path == "cuda")
    if path in IREE_PATHS:
        # Only the full tests have IREE.
        from support.running.iree_runner import IreeRunner

        conversion = IREE_PATHS[path] + (options.iree_options and f"={options.iree_options}")
        return IreeRunner(module, conversion, shlex.split(options.flags))
    passes = ["--norm-decompose", "--canonicalize"] if path.startswith("decomposed-") else []
    if options.vector_bits and path.endswith("simd"):
        # LLVM splits vectors that are too wide for this CPU, so every width runs anywhere.
        passes.append(f"--convert-norm-to-affine=vector-bits={options.vector_bits}")
    if passes:
        run_tool("norm-opt", module, *passes, "-o", module)
    flags = ["--lowering", path.removeprefix("decomposed-"), *shlex.split(options.flags)]
    if options.tool == "norm-run":
        return NormRunRunner(module, flags)
    if options.tool == "qemu-aarch64":
        return EmulatedRunner(module, flags)
    return CompiledRunner(module, flags, options.guard)


def _load_cases(cases, path, folder, options):
    """Gives each case a runner and a function name, or the error that kept it from compiling."""
    functions = {}  # cases that differ only in their data share a function
    for case in cases:
        functions.setdefault(case.function(""), (f"case{len(functions)}", case))
    source = "".join(case.function(name) for name, case in functions.values())
    try:
        runner = load(source, path, folder, options)
    except RunError as error:
        if len(functions) == 1:
            return [error] * len(cases)
        halves = cases[: len(cases) // 2], cases[len(cases) // 2 :]
        loaded = [each for half in halves for each in _load_cases(half, path, folder, options)]
        culprit_found = any(isinstance(each, RunError) for each in loaded)
        return loaded if culprit_found else [error] * len(cases)
    return [(runner, functions[case.function("")][0]) for case in cases]


def _problems(case, path, loaded, expected):
    if isinstance(loaded, RunError):
        return [str(loaded)]
    runner, function = loaded
    relative = bounds.WEBGPU_BOUND if path in WEBGPU_PATHS else bounds.RELATIVE_BOUND
    try:
        return bounds.mismatches(case, runner.run(function, case), expected, relative)
    except RunError as error:
        return [str(error)]


def _report(case, path, problems):
    # argparse keeps the last of a repeated flag.
    command = [sys.executable, *sys.argv, "--paths", path, "--only", case.name]
    root = Path(__file__).parents[3]
    environment = "PYTHONPATH=" + shlex.quote(f"{root / 'test'}:{root / 'tools'}")
    shapes = {role: tensor.type.shape for role, tensor in case.operands.items()}
    print(f"FAILED {case.name} on {path}, with {shapes}", *problems, sep="\n  ")
    print(f"{case.function('main')}Reproduce: {environment} {shlex.join(command)}\n", flush=True)


def check(cases, options):
    """Runs the cases, and exits with the verdict."""
    cases = [case for case in cases if options.only in (None, case.name)]
    if options.without:
        cases = [case for case in cases if not case.name.startswith(options.without)]
    if {*IREE_PATHS, *WEBGPU_PATHS} & set(options.paths):
        # IREE narrows f64, and WebGPU has none.
        cases = [case for case in cases if not re.search("[x<]f64", case.function(""))]
    functions = set(list(dict.fromkeys(case.function("") for case in cases))[:: options.every])
    cases = [case for case in cases if case.function("") in functions]
    if not cases:
        sys.exit("there is no case to run")
    failed = 0
    with tempfile.TemporaryDirectory() as folder:
        loaded = {path: _load_cases(cases, path, folder, options) for path in options.paths}
        for index, case in enumerate(cases):
            expected = gradient_reference.evaluate(case)
            for path in loaded:
                if problems := _problems(case, path, loaded[path][index], expected):
                    _report(case, path, problems)
                    failed += 1
    print(f"{len(cases) * len(loaded) - failed} results right, {failed} wrong")
    sys.exit(1 if failed else 0)


def main(description, make_cases):
    options = argument_parser(description).parse_args()
    check(make_cases(), options)
