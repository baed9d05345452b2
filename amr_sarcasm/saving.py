"""Write files and folders so that they appear whole or not at all, and never in place of someone else's."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

SIGNATURE = "amr-sarcasm"  # in a record or a drawing, proof that we wrote it


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A path to write a file or a new folder at. It takes `target`'s place if the block succeeds."""
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as scratch:
        draft = Path(scratch, target.name)
        yield draft
        if target.is_file():
            shutil.copymode(target, draft)
        os.replace(draft, target)


@contextmanager
def new_folder(target: Path) -> Iterator[Path]:
    """A folder to fill. If `target` exists, a shell may stand in it, so the files move in and it stays."""
    if not target.exists():
        with staged(target) as draft:
            draft.mkdir()
            yield draft
        return
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=target) as scratch:
        yield Path(scratch)
        refuse_taken_names(target, os.listdir(scratch))
        for name in os.listdir(scratch):
            os.replace(Path(scratch, name), target / name)


def write_text(target: Path, text: str) -> None:
    with staged(target) as draft:
        draft.write_text(text, encoding="utf-8", errors="replace")


def write_json(target: Path, content: Any) -> None:
    write_text(target, json.dumps(content, indent=2) + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise ValueError(f"Expected JSON in {path}, but it is damaged ({error}).") from error


def refuse_filled_folder(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FileExistsError(f"Expected a new or empty folder, but {folder} is in use. Choose another, or remove it.")


def refuse_taken_names(folder: Path, names: Iterable[str]) -> None:
    if folder.exists() and not folder.is_dir():
        raise FileExistsError(f"Expected a folder at {folder}, found a file. Choose another name.")
    if taken := [name for name in names if os.path.lexists(folder / name)]:
        raise FileExistsError(f"{folder} already holds {', '.join(taken)}. Choose another folder, or remove that.")


def is_ours(path: Path, proof: Callable[[Path], bool]) -> bool:
    """A file that cannot be read as ours is not."""
    try:
        return path.is_file() and proof(path)
    except ValueError, OSError:
        return False


def refuse_foreign_file(path: Path, proof: Callable[[Path], bool], what: str) -> None:
    """An earlier result may be replaced, and so may an empty file, such as one that mktemp made."""
    if path.exists() and not is_ours(path, lambda file: not file.stat().st_size or proof(file)):
        raise FileExistsError(f"{path} exists, and is not {what} that amr wrote. Choose another name, or remove it.")


def is_signed_record(path: Path) -> bool:
    return is_ours(path, lambda file: isinstance(found := read_json(file), dict) and found.get("by") == SIGNATURE)
