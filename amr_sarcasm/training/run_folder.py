"""The output folder of a run: whose it is, where to resume, and when it is finished."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..saving import read_json, write_json

RESULTS = "train_results.json"  # arrives last, and marks the model as finished
WORK = "unfinished"  # holds the prepared data and the lock


def stamp(source: str) -> Any:
    """Changes when a local file or folder does. Anything else, such as a hub name, stands for itself."""
    path = Path(source)
    files = sorted(path.iterdir()) if path.is_dir() else [path] if path.exists() else []
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()] or source


def digests(identity: dict[str, Any]) -> dict[str, str]:
    """Enough to name what changed, without storing it."""
    return {
        key: hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:16] for key, value in identity.items()
    }


def refuse_changes(record: Path, identity: dict[str, Any]) -> None:
    before, now = read_json(record), digests(identity)
    if changed := sorted(key for key in before.keys() & now.keys() if before[key] != now[key]):
        raise ValueError(
            f"{record.parent} holds an unfinished run, but these differ from it: {', '.join(changed)}. "
            "Repeat the first command to resume, or choose another --output_dir."
        )


def _is_whole(checkpoint: Path) -> bool:
    try:
        return bool(read_json(checkpoint / "trainer_state.json"))  # Trainer writes it last
    except (OSError, ValueError):
        return False


def last_whole_checkpoint(folder: Path) -> Path | None:
    whole = filter(_is_whole, folder.glob("checkpoint-[0-9]*"))
    return max(whole, key=lambda path: int(path.name.rpartition("-")[2]), default=None)


def remove_checkpoints(folder: Path, keep_whole: bool = False) -> None:
    for checkpoint in folder.glob("checkpoint-[0-9]*"):
        if not (keep_whole and _is_whole(checkpoint)):
            (checkpoint / "trainer_state.json").unlink(missing_ok=True)
            shutil.rmtree(checkpoint)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.record = path / "run.json"
        self.prepared = path / WORK / "prepared"
        self.draft = path / WORK / "model"

    def check_free(self) -> None:
        """Refuse a folder that holds a model, or files of those names that a run of ours did not write."""
        taken = (
            [RESULTS]
            if self.record.exists()
            else [RESULTS, "*.safetensors", "*config.json", "README.md", "*.py", "checkpoint-*"]
        )
        for found in (path for pattern in taken for path in self.path.glob(pattern)):
            what = "a finished model" if found.name == RESULTS else f"{found.name} from something else"
            raise FileExistsError(f"{self.path} already holds {what}. Choose another --output_dir.")

    @contextmanager
    def claim(self, identity: dict[str, Any]) -> Iterator[None]:
        (self.path / WORK).mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / WORK / "lock").acquire(timeout=0)
        except Timeout as error:
            raise ValueError(
                f"Another run is writing to {self.path}. Wait for it, or choose another --output_dir."
            ) from error
        with lock:
            self.check_free()
            if last_whole_checkpoint(self.path):
                refuse_changes(self.record, identity)
            else:  # nothing was learnt yet, so a corrected command may start again
                if not self.record.exists() or read_json(self.record) != digests(identity):
                    shutil.rmtree(self.prepared, ignore_errors=True)
                write_json(self.record, digests(identity))
            remove_checkpoints(self.path, keep_whole=True)
            shutil.rmtree(self.draft, ignore_errors=True)
            yield
        shutil.rmtree(self.path / WORK)

    def finish(self) -> None:
        """Move the drafted model in, and drop what only resuming needed."""
        for file in sorted(self.draft.iterdir(), key=lambda file: (file.name == RESULTS, file.name == "config.json")):
            file.replace(self.path / file.name)
        remove_checkpoints(self.path)
        self.record.unlink()
