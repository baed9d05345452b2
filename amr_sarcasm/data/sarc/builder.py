"""SARC (Khodak, Saunshi and Vodrahalli, 2018) as a `datasets` builder."""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import aiohttp
import datasets

from ...console import say
from ...pairs import LABEL_NAMES
from .config import CONFIG_NAMES, SARCConfig
from .parsing import SourceFile, read_index, read_texts

VALIDATION_SHARE = 0.1
_SILENCE = 120  # seconds


class SARC(datasets.GeneratorBasedBuilder):
    """One row a response, in file order, with its ancestors joined oldest first as the comment.

    Validation is a seeded tenth of the training posts. The paper drew rows instead, which lets replies to
    one comment fall on both sides.
    """

    BUILDER_CONFIG_CLASS = SARCConfig
    BUILDER_CONFIGS = [SARCConfig(name=name, version=datasets.Version("1.0.0")) for name in CONFIG_NAMES]
    DEFAULT_CONFIG_NAME = CONFIG_NAMES[0]
    config: SARCConfig

    def __init__(self, cache_dir: str | None = None, config_name: str | None = None, **kwargs: Any) -> None:
        # With other arguments and no name, the stock builder would make up a config called "default".
        super().__init__(cache_dir=cache_dir, config_name=config_name or self.DEFAULT_CONFIG_NAME, **kwargs)

    def _info(self) -> datasets.DatasetInfo:
        text = datasets.Value("string")
        label = datasets.ClassLabel(names=list(LABEL_NAMES))
        return datasets.DatasetInfo(
            description="Reddit responses that their authors did or did not mark as sarcastic, with their context.",
            features=datasets.Features(comment=text, response=text, label=label, id=text, post_id=text, parent_id=text),
            homepage="https://arxiv.org/abs/1704.05579",
        )

    def _fetch(self, dl_manager: Any) -> dict[str, SourceFile]:
        urls = self.config.urls()
        advice = (
            f"Fetch {', '.join(urls.values())}, put them in one folder, compressed or not, and pass it as "
            f"load_sarc(FOLDER, {self.config.name!r}) or --data sarc:{self.config.name}:FOLDER."
        )
        if self.config.data_dir:
            found = self.config.local_files()
            if missing := [url.rpartition("/")[2] for role, url in urls.items() if role not in found]:
                raise FileNotFoundError(f"Expected {' and '.join(missing)} in {self.config.data_dir}. {advice}")
            return {role: SourceFile(path) for role, path in found.items()}
        # aiohttp would give up after five minutes in all, however well the download is going.
        patience = aiohttp.ClientTimeout(total=None, sock_connect=_SILENCE, sock_read=_SILENCE)
        dl_manager.download_config.storage_options.setdefault("client_kwargs", {"timeout": patience})
        try:
            return {role: SourceFile(Path(dl_manager.download(url)), Path(url).suffix) for role, url in urls.items()}
        except Exception as error:  # each HTTP client under the download manager has its own errors
            raise ConnectionError(f"Could not download SARC ({type(error).__name__}). {advice}") from error

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        files = self._fetch(dl_manager)
        wanted: set[str] = set()
        posts: set[str] = set()
        for split in ("train", "test"):
            for entry in read_index(files[split], self.config.name == "cascade"):
                wanted.update(entry.ancestors, [entry.id])
                if split == "train":
                    posts.add(entry.ancestors[0])
        say(f"Reading {len(wanted):,} comments from the corpus. For the whole of it, this takes a few minutes.")
        texts = read_texts(files["comments"], wanted)
        if not texts:
            raise ValueError(
                f"None of the index's ids is in {files['comments'].path}. Is it from another part of SARC?"
            )
        if len(texts) < len(wanted):
            say(
                f"{len(wanted) - len(texts):,} of {len(wanted):,} ids are missing from comments.json. "
                "A missing response loses its row, and a missing ancestor is left out of the comment."
            )
        held_out = set(
            random.Random(self.config.seed).sample(sorted(posts), max(1, round(len(posts) * VALIDATION_SHARE)))
        )
        # Kept off gen_kwargs, which the builder copies and may split into shards.
        self._texts, self._posts = texts, {"train": posts - held_out, "validation": held_out}
        self._indexes = {"train": files["train"], "validation": files["train"], "test": files["test"]}
        return [datasets.SplitGenerator(name=split, gen_kwargs={"split": split}) for split in self._indexes]

    def _generate_examples(self, split: str) -> Iterator[tuple[int, dict[str, Any]]]:  # type: ignore[override]
        texts, posts, lost = self._texts, self._posts.get(split), 0
        for number, entry in enumerate(read_index(self._indexes[split], self.config.name == "cascade")):
            if posts is not None and entry.ancestors[0] not in posts:
                continue
            if entry.id not in texts:
                lost += 1
                continue
            yield (
                number,
                {
                    "comment": "\n".join(texts[ancestor] for ancestor in entry.ancestors if ancestor in texts),
                    "response": texts[entry.id],
                    "label": entry.label,
                    "id": entry.id,
                    "post_id": entry.ancestors[0],
                    "parent_id": entry.ancestors[-1],
                },
            )
        if lost:
            say(f"{split}: left out {lost:,} rows whose response is missing.")
