# RUN: %python %s --seed 1 --count %{cases 36} --paths simd
# RUN: %python %s --seed 2 --count %{cases 9} --paths decomposed-simd --guard before
# RUN: %python %s --seed 3 --count %{cases 18} --paths linalg
# RUN: %python %s --seed 4 --count %{cases 9} --paths simd --flags='--threads 3'
# RUN: %python %s --seed 5 --count %{cases 6} --paths simd --tool norm-run --flags=--check
"""Random gradient ops against the f64 reference, on buffers that touch a guard page."""

from support.cases.random_cases import EVERYTHING, WEBGPU_DOMAIN, random_case
from support.running import harness

parser = harness.argument_parser(__doc__)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--count", type=int, default=50)
options = parser.parse_args()
domain = WEBGPU_DOMAIN if "webgpu" in options.paths else EVERYTHING
cases = [random_case(options.seed, i, domain, is_gradient=True) for i in range(options.count)]
harness.check(cases, options)
