"""Find the model that a folder or hub name means, and read what is known of it without torch."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .pairs import names_sarcasm
from .saving import read_json

if TYPE_CHECKING:
    from modeling_amr import AMRForSequenceClassification, AMRTokenizer

ONNX_FILE = "model.onnx"
EXPORT_FORMAT_VERSION = 1


def find_model(model: str | Path | None) -> Path:
    """A local folder with a checkpoint or an export. None and "pretrained" are the shipped checkpoint."""
    if model is None or (model == "pretrained" and not Path(model).exists()):
        spec = find_spec("modeling_amr")  # importing it would import torch
        assert spec and spec.origin
        return Path(spec.origin).with_name("pretrained")
    folder = Path(model) if Path(model).exists() else _download(str(model))
    missing = [
        name for name in ("config.json", "tokenizer.json", "tokenizer_config.json") if not (folder / name).is_file()
    ]
    if missing:
        raise FileNotFoundError(
            f"Expected a model folder at {model}, but found no {', '.join(missing)}. "
            "Pass a folder that `amr train`, `amr export` or `save_pretrained` (model and tokenizer) wrote."
        )
    config = read_json(folder / "config.json")
    if config.get("model_type") != "amr":
        raise ValueError(f"Expected an AMR model at {model}, found model type {config.get('model_type')!r}.")
    if names_sarcasm(config.get("id2label", {}).get("0", "")):
        raise ValueError(
            f"Expected label 1 to be the sarcastic one in {model}, found label 0. Train it with 1 for sarcasm."
        )
    if config.get("export_format_version", 0) > EXPORT_FORMAT_VERSION:
        raise ValueError(f"The export at {model} has a newer format than this release reads. Upgrade amr-sarcasm.")
    return folder


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, allow_patterns=["*.json", "*.safetensors", ONNX_FILE, "README.md"]))
    except Exception as error:  # the hub client's errors share no base class
        raise FileNotFoundError(
            f"Expected a model folder or hub name, but found no folder {name} and could not fetch it from the hub "
            f"({type(error).__name__}). Check the name; a private model needs `hf auth login`."
        ) from error


def is_export(folder: Path) -> bool:
    return (folder / ONNX_FILE).is_file() and not any(folder.glob("*.safetensors"))


def load_checkpoint(folder: Path) -> "tuple[AMRForSequenceClassification, AMRTokenizer]":
    """In float32, and only if it is a whole two-label classifier."""
    if is_export(folder):
        raise ValueError(f"Expected a checkpoint, found an ONNX export in {folder}. Pass the folder it was made from.")
    from safetensors import SafetensorError

    from modeling_amr import AMRForSequenceClassification, AMRTokenizer

    try:
        loaded: Any = AMRForSequenceClassification.from_pretrained(
            folder, dtype="float32", use_safetensors=True, output_loading_info=True
        )
    except SafetensorError as error:
        raise ValueError(f"The weights in {folder} are truncated or damaged ({error}). Fetch them again.") from error
    model, report = loaded
    if report["missing_keys"] or model.config.num_labels != 2:
        raise ValueError(
            f"Expected a trained classifier with 2 labels in {folder}, found {model.config.num_labels} labels "
            f"and {len(report['missing_keys'])} weights missing."
        )
    return model, AMRTokenizer.from_pretrained(folder)
