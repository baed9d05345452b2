"""Export a checkpoint to ONNX, and check the export before keeping it."""

from pathlib import Path

import numpy as np

from modeling_amr import AMRConfig

from ..checkpoints import ONNX_FILE, find_model, load_checkpoint
from ..saving import new_folder, refuse_filled_folder, write_json
from ..scoring.batching import pad
from ..scoring.graph import build_graph
from ..scoring.probabilities import sigmoid
from ..scoring.runtimes import Batch, OnnxRuntime, TorchRuntime

EXPORT_FORMAT_VERSION = 1
# In probability. A faulty graph is far beyond either; int8 rounding is usually near 0.01.
_TOLERANCE, _INT8_TOLERANCE = 1e-4, 0.1


def export(model_name: str | None, output_dir: Path, int8: bool) -> float:
    """Returns the largest difference in probability between the export and the checkpoint."""
    refuse_filled_folder(output_dir)
    folder = find_model(model_name)
    model, tokenizer = load_checkpoint(folder)
    with new_folder(output_dir) as draft:
        (draft / ONNX_FILE).write_bytes(build_graph(folder, int8))
        tokenizer.save_pretrained(draft)
        config = {key: value for key, value in model.config.to_diff_dict().items() if key != "auto_map"}
        write_json(draft / "config.json", config | {"export_format_version": EXPORT_FORMAT_VERSION, "int8": int8})
        batches = _check_batches(model.config)
        expected, found = (
            sigmoid(runtime.branch_log_odds(batches).sum(1)) for runtime in (TorchRuntime(model), OnnxRuntime(draft))
        )
        difference = float(np.abs(expected - found).max())
        if not difference <= (_INT8_TOLERANCE if int8 else _TOLERANCE):
            advice = "Export without --int8." if int8 else "Try the versions in constraints.txt."
            raise ValueError(f"The export's probabilities differ from the checkpoint's by {difference:.3g}. {advice}")
    return difference


def _check_batches(config: AMRConfig) -> list[Batch]:
    """Ragged batches: a lone word, empty comments, the length limits."""
    rng = np.random.default_rng(0)

    def texts(count: int, shortest: int, longest: int) -> np.ndarray:
        lengths = [longest, *rng.integers(shortest, longest + 1, count - 1)]
        words = [rng.integers(1, min(2000, config.vocab_size), length).tolist() for length in lengths]
        return pad(words, config.pad_token_id)

    shapes = [(1, 0, 1), (1, 1, 9), (2, 200, 100), (17, 12, 30), (5, 33, 2)]
    return [(texts(count, 0, n), texts(count, 1, m)) for count, n, m in shapes]
