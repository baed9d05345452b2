"""What `--data` names, as `datasets` objects."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from datasets import ClassLabel, Dataset, Features, Value

from tokenization.pair_encoding import whole_characters

from ..columns import ReadOptions
from ..console import say
from ..pairs import LABEL_NAMES
from .reader import PairReader
from .sarc.config import CONFIG_NAMES, config_in
from .sarc.loading import load_sarc
from .splitting import split_rows
from .streams import COMPRESSIONS
from .tables.table import SUFFIXES

_SPLIT_NAMES = {"train": ("train",), "validation": ("validation", "valid", "val", "dev"), "test": ("test",)}


@dataclass
class Data:
    name: str  # for messages
    splits: dict[str, Dataset]
    sarc_config: str | None = None


def read_dataset(files: Sequence[str | Path], options: ReadOptions, labels: bool | None) -> Dataset:
    """`labels` is True to demand them, False to ignore them, and None to take them if they are there."""
    with PairReader(files, options, labelled=labels is not False) as reader:
        labelled = any(columns.label for columns in reader.columns)
        for table, found in zip(reader.tables, reader.columns, strict=True):
            if (labels or labelled) and not found.label and not (reader.threads and labelled):
                names = next(iter(reader)).cells if len(files) == 1 else []
                listed = f" Found the columns {', '.join(map(repr, names))}." if names else ""
                raise ValueError(f"Expected a label column in {table.name}.{listed} Name it with --label_column.")
        columns: dict[str, list[Any]] = {"comment": [], "response": [], "label": []}
        unlabelled = 0
        for pair in reader:
            if labelled and pair.label is None:
                unlabelled += 1
                continue
            columns["comment"].append(whole_characters(pair.comment))
            columns["response"].append(whole_characters(pair.response))
            columns["label"].append(pair.label)
    if unlabelled:
        say(f"{unlabelled:,} rows have no label, and {'serve only as context' if reader.threads else 'are set aside'}.")
    if labels and not columns["label"]:
        raise ValueError(f"Expected labels in {', '.join(map(str, files))}, found the column empty.")
    features = Features(comment=Value("string"), response=Value("string"))
    if labelled:
        features["label"] = ClassLabel(names=list(LABEL_NAMES))
    return Dataset.from_dict({name: columns[name] for name in features}, features)


def load_pairs(file: str | Path | Sequence[str | Path], **options: str) -> Dataset:
    """A table, or several, as a `Dataset` of `comment`, `response` and, if it has one, `label`.

    `options` are those of the commands: `comment_column`, `response_column`, `label_column`, `id_column`,
    `parent_column`, `encoding` and `sheet`.
    """
    return read_dataset([file] if isinstance(file, (str, Path)) else file, ReadOptions(**options), labels=None)


def _split_files(folder: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        plain = Path(path.stem.lower() if path.suffix.lower() in COMPRESSIONS else path.name.lower())
        for split, names in _SPLIT_NAMES.items():
            if plain.stem in names and plain.suffix in SUFFIXES:
                if split in found:
                    raise ValueError(
                        f"Expected one {split} table in {folder}, found {found[split].name} and {path.name}. Keep one."
                    )
                found[split] = path
    return found


def names_sarc(source: str) -> bool:
    return source.split(":")[0] == "sarc" and not Path(source).exists()


def _as_sarc(source: str) -> Data | None:
    """`sarc`, `sarc:CONFIG`, `sarc:CONFIG:FOLDER`, or a folder of SARC's own files."""
    if names_sarc(source):
        config, _, folder = source.removeprefix("sarc").removeprefix(":").partition(":")
        config = config or CONFIG_NAMES[0]
        if config not in CONFIG_NAMES:
            raise ValueError(f"Expected one of {', '.join(CONFIG_NAMES)} after 'sarc:', found {config!r}.")
        return Data(f"SARC {config}", dict(load_sarc(Path(folder) if folder else config, config)), config)
    if Path(source).is_dir() and (found := config_in(Path(source))):
        return Data(f"SARC {found}", dict(load_sarc(Path(source), found)), found)
    return None


def load_split(sources: Sequence[str], options: ReadOptions, split: str) -> tuple[str, str, Dataset]:
    """The data's name, the name of the split read, and its rows. Plain tables are read whole."""
    if len(sources) == 1 and (sarc := _as_sarc(sources[0])):
        return sarc.name, split, sarc.splits[split]
    if len(sources) == 1 and Path(sources[0]).is_dir():
        files = _split_files(Path(sources[0]))
        if split not in files:
            raise FileNotFoundError(
                f"Expected a table such as {split}.csv in {sources[0]}, found {list(files) or 'none'}. Try --split."
            )
        return sources[0], split, read_dataset([files[split]], options, labels=True)
    return ", ".join(sources), "all rows", read_dataset(sources, options, labels=True)


def load_training_data(
    sources: Sequence[str], options: ReadOptions, seed: int, needs_train: bool = True, whole_below: int = 0
) -> Data:
    """Train and validation splits, and a test split unless a folder has none.

    Without `needs_train`, a folder may hold validation rows alone. Under `whole_below` rows, none are split off.
    """
    if len(sources) == 1 and (sarc := _as_sarc(sources[0])):
        return sarc
    if len(sources) == 1 and Path(sources[0]).is_dir():
        files = _split_files(Path(sources[0]))
        if "train" not in files and (needs_train or "validation" not in files):
            raise FileNotFoundError(
                f"Expected a table such as train.csv, or SARC's files, in {sources[0]}; found neither."
            )
        splits = {split: read_dataset([path], options, labels=True) for split, path in files.items()}
        shares = {} if "validation" in splits else {"train": 0.9, "validation": 0.1}
    else:
        splits = {"train": read_dataset(sources, options, labels=True)}
        shares = {"train": 0.8, "validation": 0.1, "test": 0.1}
    if shares and len(splits["train"]) >= whole_below:
        table = splits["train"].to_dict()
        rows = split_rows(table["comment"], table["response"], table["label"], shares, seed)
        splits |= {split: splits["train"].select(numbers).flatten_indices() for split, numbers in rows.items()}
    return Data(", ".join(sources), {split: splits[split] for split in _SPLIT_NAMES if len(splits.get(split, ()))})
