# RUN: %python %s --seed 1 --count %{cases 40} --paths simd
# RUN: %python %s --seed 2 --count %{cases 10} --paths decomposed-simd --guard before
# RUN: %python %s --seed 3 --count %{cases 15} --paths linalg
# RUN: %python %s --seed 4 --count %{cases 10} --paths decomposed-linalg --guard before
# RUN: %python %s --seed 30 --count %{cases 30} --paths nvidia
"""Random ops against the f64 reference, on buffers that touch a guard page."""

from support.cases.element_types import TYPES
from support.cases.random_cases import IREE_DOMAIN, Domain, random_case
from support.running import harness

parser = harness.argument_parser(__doc__)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--count", type=int, default=50)
parser.add_argument("--quantized", type=float, default=Domain.quantized_share, metavar="SHARE")
options = parser.parse_args()
has_f64 = not {*harness.WEBGPU_PATHS, *harness.IREE_PATHS} & set(options.paths)
domain = Domain(TYPES if has_f64 else IREE_DOMAIN.types, quantized_share=options.quantized)
harness.check((random_case(options.seed, index, domain) for index in range(options.count)), options)
