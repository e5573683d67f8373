"""The names in the pickles of release 0.2, whose patched modules were of subclasses."""

from torch import nn

from ._forward import revive

Sequential = "sequence"
ByFormula = BatchNorm = BatchNormAct = InstanceNorm = "layer"
_Formulas = dict


def _new(role: str, original: type[nn.Module]) -> nn.Module:
    return revive(object.__new__, (original,), role)
