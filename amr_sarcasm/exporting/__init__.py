"""A checkpoint as a self-contained ONNX folder."""
