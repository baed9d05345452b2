"""Find the model that a folder or hub name means, and read what is known of it without torch."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from .console import require
from .pairs import LABEL_NAMES, names_sarcasm
from .saving import read_json

if TYPE_CHECKING:
    from modeling_amr import AMRForSequenceClassification, AMRTokenizer

ONNX_FILE = "model.onnx"
ADAPTER_FILE = "adapter_config.json"
# Beside a config.json, transformers would take an adapter's folder for a whole model.
ADAPTER_SETTINGS = "sarcasm_config.json"
SHIPPED = ("pretrained", "teacher")
_NEWEST_FORMATS = {"format_version": 1, "export_format_version": 1, "adapter_format_version": 1}

Kind = Literal["checkpoint", "export", "adapter", "classifier"]


def shipped_folder(name: str = "pretrained") -> Path:
    spec = find_spec("modeling_amr")  # importing it would import torch
    assert spec and spec.origin
    return Path(spec.origin).with_name(name)


def find_model(model: str | Path | None) -> Path:
    """A local folder with the model. None and "pretrained" are the shipped checkpoint, "teacher" its teacher."""
    if model is None or (model in SHIPPED and not Path(model).exists()):
        return shipped_folder(str(model or "pretrained"))
    folder = Path(model) if Path(model).exists() else _download(str(model))
    if not any((folder / name).is_file() for name in ("config.json", ADAPTER_FILE)):
        raise _incomplete(model, ["config.json"])
    config = read_config(folder)
    if kind_of(folder) in ("checkpoint", "export"):
        if missing := [name for name in ("tokenizer.json", "tokenizer_config.json") if not (folder / name).is_file()]:
            raise _incomplete(model, missing)
        if names_sarcasm(config.get("id2label", {}).get("0", "")):
            raise ValueError(
                f"Expected label 1 to be the sarcastic one in {model}, found label 0. Train it with 1 for sarcasm."
            )
    if kind_of(folder) != "classifier" and any(config.get(key, 0) > most for key, most in _NEWEST_FORMATS.items()):
        raise ValueError(f"The model at {model} has a newer format than this release reads. Upgrade amr-sarcasm.")
    return folder


def _incomplete(model: str | Path, missing: list[str]) -> FileNotFoundError:
    return FileNotFoundError(
        f"Expected a model folder at {model}, but found no {', '.join(missing)}. "
        "Pass a folder that `amr train`, `amr export` or `save_pretrained` (model and tokenizer) wrote."
    )


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    wanted = ["*.json", "*.safetensors", "vocab.txt", "merges.txt", "*.model", ONNX_FILE, "README.md"]
    try:
        return Path(snapshot_download(name, allow_patterns=wanted, ignore_patterns=["*/*"]))
    except Exception as error:  # the hub client's errors share no base class
        raise FileNotFoundError(
            f"Expected a model folder or hub name, but found no folder {name} and could not fetch it from the hub "
            f"({type(error).__name__}). Check the name; a private model needs `hf auth login`."
        ) from error


def stamp(source: str | Path) -> Any:
    """Changes when a local file or folder does. Anything else, such as a hub name, stands for itself."""
    path = Path(source)
    files = sorted(path.iterdir()) if path.is_dir() else [path] if path.exists() else []
    return tuple((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()) or str(
        source
    )


def read_config(folder: Path) -> dict[str, Any]:
    """A model's settings. Someone else's adapter has none."""
    return next(
        (read_json(folder / name) for name in (ADAPTER_SETTINGS, "config.json") if (folder / name).exists()), {}
    )


def kind_of(folder: Path) -> Kind:
    if read_config(folder).get("model_type") != "amr":
        return "adapter" if (folder / ADAPTER_FILE).is_file() else "classifier"
    return "export" if (folder / ONNX_FILE).is_file() and not any(folder.glob("*.safetensors")) else "checkpoint"


def label_names(folder: Path) -> list[str]:
    names = read_config(folder).get("id2label") or {"0": "LABEL_0", "1": "LABEL_1"}  # transformers stores no defaults
    return [names[key] for key in sorted(names, key=int)]


def sarcasm_label(folder: Path, wanted: str | None, flag: str) -> int:
    """The index of the label that means sarcasm. `wanted` is its name or number, given with `flag`."""
    names = label_names(folder)
    if kind_of(folder) in ("checkpoint", "export") or (folder / ADAPTER_SETTINGS).exists():
        return 1  # ours
    found = [at for at, name in enumerate(names) if (wanted in (name, str(at)) if wanted else names_sarcasm(name))]
    if len(found) != 1:
        raise ValueError(f"Cannot tell which of the labels {names} of {folder} means sarcasm. Name it with {flag}.")
    return found[0]


@contextmanager
def loading_quietly(folder: str | Path) -> Iterator[None]:
    """Hides transformers' report of unused and new weights; callers check what matters to them."""
    from safetensors import SafetensorError
    from transformers import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    except SafetensorError as error:
        raise ValueError(f"The weights in {folder} are truncated or damaged ({error}). Fetch them again.") from error
    finally:
        logging.set_verbosity(verbosity)


def load_checkpoint(folder: Path) -> tuple[AMRForSequenceClassification, AMRTokenizer]:
    """In float32, and only if it is a whole two-label AMR classifier."""
    if kind_of(folder) == "export":
        raise ValueError(f"Expected a checkpoint, found an ONNX export in {folder}. Pass the folder it was made from.")
    if kind_of(folder) != "checkpoint":
        raise ValueError(f"Expected an AMR model in {folder}, found another kind of classifier.")
    require("transformers")
    from modeling_amr import AMRForSequenceClassification, AMRTokenizer

    with loading_quietly(folder):
        loaded: Any = AMRForSequenceClassification.from_pretrained(
            folder, dtype="float32", use_safetensors=True, output_loading_info=True
        )
    model, report = loaded
    if report["missing_keys"] or model.config.num_labels != 2:
        raise ValueError(
            f"Expected a trained classifier with 2 labels in {folder}, found {model.config.num_labels} labels "
            f"and {len(report['missing_keys'])} weights missing."
        )
    return model, AMRTokenizer.from_pretrained(folder)


def load_base(name: str, **options: Any) -> Any:
    """A hub or local encoder under a two-label head, for an adapter to go on."""
    from transformers import AutoModelForSequenceClassification

    with loading_quietly(name):
        return AutoModelForSequenceClassification.from_pretrained(
            name,
            id2label=dict(enumerate(LABEL_NAMES)),
            ignore_mismatched_sizes=True,
            dtype="float32",
            use_safetensors=True,
            trust_remote_code=False,
            **options,
        )


def load_classifier(folder: Path, trainable: bool = False) -> tuple[Any, Any]:
    """Any trained text classifier and its tokenizer, in float32. No code or pickle of the model's is run."""
    require("transformers")
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    import modeling_amr  # noqa: F401 - registers AMRTokenizer, which our adapters use

    if kind_of(folder) in ("checkpoint", "export"):
        return load_checkpoint(folder)
    with loading_quietly(folder):
        if kind_of(folder) == "adapter":
            from peft import PeftModel

            if not (folder / "adapter_model.safetensors").is_file():
                raise _incomplete(folder, ["adapter_model.safetensors"])
            base = load_base(read_json(folder / ADAPTER_FILE)["base_model_name_or_path"])
            model = PeftModel.from_pretrained(base, str(folder), is_trainable=trainable, torch_device="cpu")
            model.config.update(read_config(folder) | {"id2label": dict(enumerate(label_names(folder)))})
        else:
            model, report = AutoModelForSequenceClassification.from_pretrained(
                folder, dtype="float32", use_safetensors=True, trust_remote_code=False, output_loading_info=True
            )
            if report["missing_keys"]:
                raise ValueError(f"Expected a trained classifier, but {folder} has no classification head.")
        return model, AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
