# RUN: %python %s --seed 1 --count %{cases 25} --paths simd
# RUN: %python %s --seed 2 --count %{cases 5} --paths decomposed-simd --guard before
# RUN: %python %s --seed 3 --count %{cases 15} --paths linalg
# RUN: %python %s --seed 4 --count %{cases 5} --paths simd --flags='--threads 3'
# RUN: %python %s --seed 5 --count %{cases 5} --paths simd --tool norm-run --flags=--check
# RUN: %python %s --seed 24 --count %{cases 5} --patterned 300000 --paths simd --flags='--threads 2'
# RUN: %python %s --seed 9 --count 2 --patterned 100000 --paths linalg
# RUN: %python %s --seed 30 --count %{cases 20} --paths nvidia
"""Random gradient ops against the f64 reference, on buffers that touch a guard page."""

from dataclasses import replace

from support.cases.random_cases import EVERYTHING, IREE_DOMAIN, WEBGPU_DOMAIN, random_case
from support.running import harness

parser = harness.argument_parser(__doc__)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--count", type=int, default=50)
parser.add_argument(
    "--patterned",
    type=int,
    default=0,
    metavar="ELEMENTS",
    help="draw a mean, flat regions and few distinct values, in tensors of up to this size",
)
parser.add_argument("--forward", action="store_true", help="draw the forward ops instead")
options = parser.parse_args()
domain = WEBGPU_DOMAIN if {*harness.WEBGPU_PATHS} & {*options.paths} else EVERYTHING
domain = IREE_DOMAIN if harness.IREE_PATHS.keys() & options.paths else domain
domain = replace(domain, patterned_elements=options.patterned)
cases = [
    random_case(options.seed, index, domain, not options.forward, repeat)
    for index in range(options.count)
    for repeat in range(4 if options.patterned else 1)
]
harness.check(cases, options)
