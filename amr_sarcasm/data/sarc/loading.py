"""`load_sarc`. It stands apart because `datasets` replaces `Path` and `open` in a builder's module."""

from pathlib import Path
from typing import Any

import datasets

from .builder import SARC
from .config import CONFIG_NAMES, config_in


def load_sarc(
    folder_or_config: str | Path = CONFIG_NAMES[0], config: str | None = None, **options: Any
) -> datasets.DatasetDict:
    """SARC's train, validation and test splits, downloaded by config name or read from a folder.

    `config` says which config a folder holds. `options` go to the builder: `seed`, `cache_dir`, `sarc_url`.
    """
    if str(folder_or_config) in CONFIG_NAMES and not isinstance(folder_or_config, Path):
        builder = SARC(config_name=str(folder_or_config), **options)
    elif Path(folder_or_config).is_dir():
        folder = Path(folder_or_config)
        builder = SARC(config_name=config or config_in(folder), data_dir=str(folder), **options)
    else:
        raise ValueError(f"Expected a folder or one of {', '.join(CONFIG_NAMES)}, found {str(folder_or_config)!r}.")
    builder.download_and_prepare()
    return builder.as_dataset()
