"""Times compiled norms beside oneDNN, ONNX Runtime and PyTorch. Run it with `tools/dev bench`."""
