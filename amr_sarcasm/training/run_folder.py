"""The output folder of a run: whose it is, where to resume, and when it is finished.

A run removes or replaces only what it can prove it wrote. Its record is signed, each of its checkpoints holds a
mark, and the model's files are listed with their digests before they move in.
"""

import contextlib
import hashlib
import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from safetensors import SafetensorError

from ..saving import SIGNATURE, is_signed_record, read_json, refuse_taken_names, write_json

RESULTS = "train_results.json"  # arrives last, and marks the model as finished
WORK = "unfinished"  # holds the prepared data and the lock
_RECORD = "run.json"
_MARK = f".{SIGNATURE}"
_MODEL_FILES = ("*.safetensors", "*config.json", "tokenizer*", "README.md", "*.py")


def digests(identity: dict[str, Any]) -> dict[str, str]:
    """Enough to name what changed, without storing it."""
    found = {
        key: hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:16] for key, value in identity.items()
    }
    return {"by": SIGNATURE, **found}


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def refuse_changes(record: Path, identity: dict[str, Any]) -> None:
    before, now = read_json(record), digests(identity)
    if changed := sorted(key for key in before.keys() & now.keys() if before[key] != now[key]):
        raise ValueError(
            f"{record.parent} holds an unfinished run, but these differ from it: {', '.join(changed)}. "
            "Repeat the first command to resume, or choose another --output_dir."
        )


@contextlib.contextmanager
def saving_in(folder: str | Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each writer reports a full disk its own way, and tokenizers as a bare Exception
        if not isinstance(error, (OSError, RuntimeError, SafetensorError)) and type(error) is not Exception:
            raise
        raise OSError(
            f"Could not save in {folder} ({str(error).partition(chr(10))[0]}). Any earlier checkpoints are intact: "
            "free some space, and run the same command again."
        ) from error


def mark_checkpoint(checkpoint: Path) -> None:
    if not (checkpoint / _MARK).exists():
        checkpoint.mkdir(parents=True)
        (checkpoint / _MARK).touch()


def _own_checkpoints(folder: Path) -> list[Path]:
    """Oldest first."""
    own = [mark.parent for mark in folder.glob(f"checkpoint-[0-9]*/{_MARK}")]
    return sorted(
        (path for path in own if path.name.partition("-")[2].isdigit()),
        key=lambda path: int(path.name.partition("-")[2]),
    )


def _is_whole(checkpoint: Path) -> bool:
    try:
        return bool(read_json(checkpoint / "trainer_state.json"))  # Trainer writes it last
    except OSError, ValueError:
        return False


def last_whole_checkpoint(folder: Path) -> Path | None:
    return next(filter(_is_whole, reversed(_own_checkpoints(folder))), None)


def remove_checkpoints(folder: Path, keep: int = 0, best: str = "") -> None:
    """All but the last `keep` whole ones and the one named `best`."""
    own = _own_checkpoints(folder)
    kept = list(filter(_is_whole, own))[-keep:] if keep else []
    for checkpoint in (path for path in own if path not in kept and path.name != best):
        (checkpoint / "trainer_state.json").unlink(missing_ok=True)
        shutil.rmtree(checkpoint)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.work = path, path / WORK
        self.record = self.work / _RECORD
        self.prepared, self.draft = self.work / "prepared", self.work / "model"

    def _moved_in(self, path: Path) -> bool:
        listed = read_json(self.record).get("files", {}) if is_signed_record(self.record) else {}
        return path.is_file() and path.name in listed and listed[path.name] == _file_digest(path)

    def check_free(self) -> None:
        """Refuse a folder that holds a model, or anything of a name that a run would write."""
        refuse_taken_names(self.path, ())
        if (self.path / RESULTS).exists():
            raise FileExistsError(f"{self.path} already holds a finished model. Choose another --output_dir.")
        taken = [path for pattern in _MODEL_FILES for path in self.path.glob(pattern) if not self._moved_in(path)]
        taken += sorted(set(self.path.glob("checkpoint-*")) - set(_own_checkpoints(self.path)))
        if (
            self.work.exists()
            and not is_signed_record(self.record)
            and (self.work.is_file() or any(self.work.iterdir()))
        ):
            taken.append(self.work)
        if taken:
            raise FileExistsError(
                f"{self.path} already holds {taken[0].name} from something else. Choose another --output_dir."
            )

    @contextlib.contextmanager
    def claim(self, identity: dict[str, Any]) -> Iterator[None]:
        self.check_free()
        if not self.record.exists():
            write_json(self.record, {"by": SIGNATURE})
        try:
            lock = FileLock(self.work / "lock").acquire(timeout=0)
        except Timeout as error:
            raise ValueError(
                f"Another run is writing to {self.path}. Wait for it, or choose another --output_dir."
            ) from error
        with lock:
            self.check_free()
            for path in filter(self._moved_in, list(self.path.iterdir())):  # from a finish that was cut short
                path.unlink()
            if last_whole_checkpoint(self.path):
                refuse_changes(self.record, identity)
            elif read_json(self.record) != digests(
                identity
            ):  # nothing was learnt, so a corrected command may start again
                shutil.rmtree(self.prepared, ignore_errors=True)
                write_json(self.record, digests(identity))
            remove_checkpoints(self.path, keep=10**9)
            for leftover in (self.draft, *self.work.glob(".partial-*")):
                shutil.rmtree(leftover, ignore_errors=True)
            yield
        # The model is in place. Nothing that a file system refuses from here on may cost the scores or the push.
        with contextlib.suppress(OSError):
            remove_checkpoints(self.path)
            shutil.rmtree(self.prepared)
            self.draft.rmdir()
            (self.work / "lock").unlink(missing_ok=True)
            self.record.unlink()
            self.work.rmdir()

    def finish(self) -> None:
        """Move the drafted model in."""
        files = sorted(self.draft.iterdir(), key=lambda file: (file.name == RESULTS, file.name == "config.json"))
        refuse_taken_names(self.path, [file.name for file in files])
        write_json(self.record, read_json(self.record) | {"files": {file.name: _file_digest(file) for file in files}})
        for file in files:
            file.replace(self.path / file.name)
