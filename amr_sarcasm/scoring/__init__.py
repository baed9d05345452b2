"""Scoring with a checkpoint or an ONNX export."""
