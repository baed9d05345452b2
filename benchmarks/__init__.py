"""Measurements. Run each from the repository's root, as `python -m benchmarks.NAME`."""

import os

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # the peers import ONNX Runtime themselves
