"""The lit suite. `--param full-deps=FOLDER` adds the tests that need the large packages there."""

import glob
import os
import shlex

import lit.formats

if not hasattr(config, "norm_binary_dir"):
    lit_config.fatal("give lit a path under the build folder, such as build/test/dialect")

config.name = "norm"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".py", ".test"]
config.excludes = ["Inputs", "support", "lit.cfg.py"]
config.test_source_root = os.path.join(config.norm_source_dir, "test")
config.test_exec_root = os.path.join(config.norm_binary_dir, "test")

deps = lit_config.params.get("full-deps", "")
if deps:
    config.available_features.add("full")

if config.sanitize:
    config.available_features.add("sanitizers")
config.substitutions.append(("%{host}", "with-sanitizers" if config.sanitize else ""))

# %{cases N}, up to 100, is N, or a fifth of it under the sanitizers, where each case takes longer.
config.substitutions += [
    (rf"%{{cases {count}}}", str(max(count // 5, 1) if config.sanitize else count))
    for count in range(1, 101)
]
# The same for a fixed list of cases.
config.substitutions.append(("%{fewer}", "--every 5" if config.sanitize else ""))

package = os.path.join(config.norm_binary_dir, "python")
for name, path in {
    "%{package}": package,
    "%python": os.path.join(deps, "venv", "bin", "python") if deps else config.python,
    "%bench_python": os.path.join(deps, "bench-venv", "bin", "python"),
    "%conda": os.path.join(deps, "conda"),
    "%deps": deps,
    "%plugin": os.path.join(config.norm_binary_dir, "lib", "NormPlugin.so"),
    "%cmake": config.cmake,
    "%cc": config.c_compiler,
    "%root": config.norm_source_dir,
}.items():
    config.substitutions.append((name, shlex.quote(path)))

config.environment["PATH"] = os.pathsep.join(
    [os.path.join(config.norm_binary_dir, "bin"), config.llvm_tools_dir, os.environ["PATH"]]
)
config.environment["PATH"] += os.pathsep + os.path.join(config.test_exec_root, "fuzz")
tools = os.path.join(config.norm_source_dir, "tools")
config.environment["PYTHONPATH"] = os.pathsep.join([config.test_source_root, package, tools])
config.environment["NORM_CACHE_DIR"] = os.path.join(config.test_exec_root, "python", "cache")
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
# lit already runs a test on every core.
config.environment["OPENBLAS_NUM_THREADS"] = "1"
config.environment["OMP_WAIT_POLICY"] = "passive"

# WebGPU tests run on lavapipe even where there is a GPU, so that they give the same everywhere.
config.environment["VK_ICD_FILENAMES"] = os.pathsep.join(
    glob.glob("/usr/share/vulkan/icd.d/lvp_icd*.json")
)
config.environment["MESA_SHADER_CACHE_DISABLE"] = "true"

# Model downloads need the user's cache, certificates and proxy.
for name, value in os.environ.items():
    if (
        name in ("HOME", "XDG_CACHE_HOME")
        or name.startswith(("HF_", "SSL_CERT_"))
        or name.upper().endswith(("_CA_BUNDLE", "_PROXY"))
    ):
        config.environment[name] = value
