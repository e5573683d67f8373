"""norm's kernels in PyTorch: patch() for a model, and functions for layers of your own."""

from ._functional import batch_norm, group_norm, instance_norm, layer_norm, rms_norm
from ._patch import Calls, Report, patch, unpatch

__all__ = ["Calls", "Report", "patch", "unpatch"]
__all__ += ["batch_norm", "group_norm", "instance_norm", "layer_norm", "rms_norm"]
