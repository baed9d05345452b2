"""Fill the card templates. Every figure comes from the run; the templates hold none."""

import json
import re
from pathlib import Path
from typing import Any

from huggingface_hub import DatasetCard, DatasetCardData, EvalResult, ModelCard, ModelCardData

MODEL_PLACEHOLDER = "FOLDER_OR_HUB_NAME"  # a push puts the repository's name in its place
_TEMPLATES = Path(__file__).with_name("templates")
_METRICS = ("accuracy", "precision", "recall", "f1")


def _as_text(name: object) -> str:
    """A name that the user chose must not become markup."""
    return re.sub(r"([\\`*_\[\]<>|#&$~!])", r"\\\1", " ".join(str(name).split()))


def write_model_card(folder: Path, run: dict[str, Any], results: str = "") -> None:
    """Write `folder`'s README.md. `run` is the content of train_results.json, or empty if that is unknown.

    `results` is Markdown to show in place of the run's own table.
    """
    dataset_id = re.sub(r"[^\w./-]+", "-", run.get("dataset", "")).strip("-").lower()
    is_adapter = (folder / "adapter_config.json").exists()
    listed = [
        EvalResult(
            task_type="text-classification",
            task_name="Sarcasm detection",
            dataset_type=dataset_id,
            dataset_name=run["dataset"],
            dataset_split=split,
            metric_type=metric,
            metric_value=round(scores["this model"][metric], 4),
        )
        for split, scores in run.get("scores", {}).items()
        for metric in _METRICS
        if "(" not in split  # the other corpora of a mix are in the table alone
    ]
    data = ModelCardData(
        model_name="AMR sarcasm detector",
        pipeline_tag="text-classification",
        library_name="peft" if is_adapter else "transformers",
        language="en",
        license=run.get("license", "unknown").lower(),
        datasets=[dataset_id] if run else None,
        metrics=list(_METRICS),
        tags=["amr", "sarcasm-detection", "custom_code"],
        eval_results=listed or None,
    )
    card = ModelCard.from_template(
        data,
        template_path=str(_TEMPLATES / "model.md"),
        run=run,
        config=json.loads((folder / ("sarcasm_config.json" if is_adapter else "config.json")).read_text("utf-8")),
        is_adapter=is_adapter,
        limits=json.loads((folder / "tokenizer_config.json").read_text(encoding="utf-8")),
        model=MODEL_PLACEHOLDER,
        results=results,
        text=_as_text,
    )
    card.save(folder / "README.md")


def sarc_card(rows: dict[str, int] | None = None) -> DatasetCard:
    """A card for SARC as the builder gives it. `rows` is the size of each split, as in `DatasetDict.num_rows`."""
    data = DatasetCardData(
        pretty_name="SARC",
        language="en",
        license="unknown",
        task_categories=["text-classification"],
        annotations_creators=["found"],
    )
    return DatasetCard.from_template(data, template_path=str(_TEMPLATES / "sarc.md"), rows=rows)
