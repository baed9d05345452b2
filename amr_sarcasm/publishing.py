"""Make a checkpoint ready for the Hub, and push it."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hub_cards import MODEL_PLACEHOLDER, check_token, upload, write_model_card
from modeling_amr import AMRTokenizer

from .checkpoints import ADAPTER_FILE, ADAPTER_SETTINGS, find_model, load_checkpoint, shipped_folder
from .console import say
from .saving import read_json

_ADAPTER_FILES = (ADAPTER_FILE, ADAPTER_SETTINGS, "adapter_model.safetensors")


def shipped_words() -> set[str]:
    return set(read_json(shipped_folder() / "tokenizer.json")["model"]["vocab"])


def own_words_of(tokenizer: AMRTokenizer) -> list[str]:
    """The words that came from the owner's rows alone. Without a record, any that we do not ship may have."""
    recorded = tokenizer.init_kwargs.get("own_words")
    return sorted(tokenizer.get_vocab().keys() - shipped_words()) if recorded is None else recorded


def say_own_words(words: list[str], most: int | None = None) -> None:
    if words:
        shown = " ".join(words[:most]) + " ... (`amr push --dry_run` shows all)" * (len(words[:most]) < len(words))
        say(f"The vocabulary holds {len(words):,} words of your own, which a push publishes: {shown}")


@contextmanager
def ready_folder(model_name: str | Path, repository: str) -> Iterator[Path]:
    """Weights, config, tokenizer, remote code and card. Saving afresh leaves out all else that a folder holds."""
    source = find_model(model_name)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if (source / ADAPTER_SETTINGS).exists():
            if Path(base := read_json(source / ADAPTER_FILE)["base_model_name_or_path"]).is_absolute():
                raise ValueError(f"This adapter's base is the folder {base}. To share it, train it on a hub model.")
            tokenizer = AMRTokenizer.from_pretrained(source)
        else:
            model, tokenizer = load_checkpoint(source)
            model.save_pretrained(folder)
            say_own_words(own_words_of(tokenizer))
        tokenizer.save_pretrained(folder)
        for name in ("model.safetensors", "README.md", *_ADAPTER_FILES):  # the stored weights may be halves
            if (source / name).is_file():
                shutil.copyfile(source / name, folder / name)
        card = folder / "README.md"
        if not card.exists():
            write_model_card(folder, {})
        card.write_text(card.read_text(encoding="utf-8").replace(MODEL_PLACEHOLDER, repository), encoding="utf-8")
        yield folder


def push(model_name: str | Path, repository: str, private: bool = True) -> str:
    """Returns the commit's address."""
    repository = check_token(repository)
    with ready_folder(model_name, repository) as folder:
        return upload(folder, repository, private)
