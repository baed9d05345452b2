"""Make a checkpoint ready for the Hub, and push it."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hub_cards import MODEL_PLACEHOLDER, check_token, upload, write_model_card

from .checkpoints import find_model, load_checkpoint


@contextmanager
def ready_folder(model_name: str | Path, repository: str) -> Iterator[Path]:
    """Weights, config, tokenizer, remote code and card. Saving afresh leaves out all else that a folder holds."""
    source = find_model(model_name)
    model, tokenizer = load_checkpoint(source)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        for name in ("model.safetensors", "README.md"):  # the stored weights may be halves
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
