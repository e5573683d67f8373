"""Turns a layer of a PyTorch model into a case that must give PyTorch's results."""

import copy

import torch

from support.cases.case import Case


def input_of(layer, run_model):
    """Gives the activation that reaches `layer` while `run_model` runs."""
    seen = []
    hook = layer.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].clone()))
    with torch.no_grad():
        run_model()
    hook.remove()
    return seen[0]


@torch.no_grad()
def case_of(name, layer, x):
    """PyTorch evaluates in f64 here, so that its own rounding takes none of the bound."""
    keywords = {"scale": layer.weight.numpy(), "bias": layer.bias.numpy(), "epsilon": layer.eps}
    exact = copy.deepcopy(layer).double()
    results = [exact(x.double())]
    if isinstance(layer, torch.nn.LayerNorm):
        op = "layer_norm"
        keywords["axes"] = list(range(-len(layer.normalized_shape), 0))
    elif isinstance(layer, torch.nn.GroupNorm):
        op = "group_norm"
        keywords["num_groups"] = layer.num_groups
    else:
        op = "batch_norm"
        keywords |= {"mean": layer.running_mean.numpy(), "variance": layer.running_var.numpy()}
        if layer.training:
            # PyTorch's momentum weights the new value.
            keywords |= {"training": True, "momentum": 1 - layer.momentum, "unbiased": True}
            keywords["statistics"] = True
            results += [exact.running_mean, exact.running_var]
    return Case(name, op, x.numpy(), **keywords, literal=[result.numpy() for result in results])
