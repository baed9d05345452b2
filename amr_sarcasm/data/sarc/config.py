"""SARC's configs, and where each one's files are."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import datasets

from ..streams import COMPRESSIONS

CONFIG_NAMES = ("main-balanced", "main-unbalanced", "pol-balanced", "pol-unbalanced", "cascade")


def local_file(folder: Path, name: str) -> Path | None:
    """`name` in `folder`, compressed or not."""
    candidates = (folder / (name.removesuffix(".bz2") + suffix) for suffix in ("", *COMPRESSIONS))
    return next((path for path in candidates if path.is_file()), None)


@dataclass
class SARCConfig(datasets.BuilderConfig):
    seed: int = 0  # draws the validation posts
    sarc_url: str = "https://nlp.cs.princeton.edu/old/SARC/2.0"
    cascade_url: str = "https://raw.githubusercontent.com/SenticNet/CASCADE--Contextual-Sarcasm-Detection/master/data"

    def urls(self) -> dict[str, str]:
        part, _, balance = self.name.partition("-")
        if self.name == "cascade":
            indexes = {split: f"{self.cascade_url}/my_{split}_balanced.csv" for split in ("train", "test")}
            return indexes | {"comments": f"{self.sarc_url}/main/comments.json.bz2"}
        indexes = {split: f"{self.sarc_url}/{part}/{split}-{balance}.csv.bz2" for split in ("train", "test")}
        return indexes | {"comments": f"{self.sarc_url}/{part}/comments.json.bz2"}

    def local_files(self) -> dict[str, Path]:
        """Those of this config's files that `data_dir` holds."""
        folder = Path(self.data_dir or "")
        found = {role: local_file(folder, url.rpartition("/")[2]) for role, url in self.urls().items()}
        return {role: path for role, path in found.items() if path}

    def create_config_id(self, config_kwargs: dict[str, Any], custom_features: Any = None) -> str:
        if self.data_dir:  # the stock id ignores the files, so the cache would outlive a change to them
            stamps = [
                (str(path.resolve()), path.stat().st_size, path.stat().st_ctime_ns)
                for path in self.local_files().values()
            ]
            config_kwargs = {**config_kwargs, "stamps": stamps}
        return super().create_config_id(config_kwargs, custom_features)


def config_in(folder: Path) -> str | None:
    """The first config whose training index is in `folder`, if that holds SARC's comments."""
    part = "pol" if folder.resolve().name == "pol" else "main"
    for name in (f"{part}-balanced", f"{part}-unbalanced", "cascade"):
        if {"train", "comments"} <= SARCConfig(name=name, data_dir=str(folder)).local_files().keys():
            return name
    return None
