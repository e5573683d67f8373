"""ONNX models, and their f64 reference."""
