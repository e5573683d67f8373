# REQUIRES: full
# RUN: %python %s --seed 1 --count 12
# RUN: %python %s --seed 2 --count 10 --paths webgpu-subgroups
# RUN: %python %s --seed 3 --count 28 --paths emulated emulated-4 emulated-128
"""Random ops on WebGPU against the f64 reference."""

from support.cases.random_cases import WEBGPU_DOMAIN, Domain, random_case
from support.running import harness

parser = harness.argument_parser(__doc__)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--count", type=int, default=50)
parser.set_defaults(paths=["webgpu"])
options = parser.parse_args()
domain = Domain(WEBGPU_DOMAIN.types)
cases = (random_case(options.seed, index, domain) for index in range(options.count))
harness.check(cases, options)
