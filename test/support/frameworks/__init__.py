"""Layers and models of PyTorch and Flax, and their exports."""
