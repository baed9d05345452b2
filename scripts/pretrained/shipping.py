"""Put a finished run in the package, with its card."""

import json
import shutil
from pathlib import Path

from amr_sarcasm.checkpoints import ADAPTER_FILE, ADAPTER_SETTINGS, shipped_folder
from amr_sarcasm.markdown import markdown_table
from amr_sarcasm.saving import read_json, write_json
from amr_sarcasm.training.run_folder import RESULTS
from amr_sarcasm.training.teachers import Teacher
from hub_cards import write_model_card

from .recipe import BUILD, RECIPE, SCORES

_ABOUT_THE_DATA = """
### The data

{credits}

- Most corpora came from third-party copies.
- The SARC rows were merged from public samples, de-duplicated, and split by parent comment. This is not the paper's
  split and is probably easier, so these are not the paper's scores. Unmarked sarcasm counts as sincere there.
- Some training rows come from SARC's official test files, so this model has no valid score on those.
- `make pretrained` in the `amr-sarcasm` repository rebuilds the model and this card from its recipe, in which AMR
  first trains on the composed pairs alone. The teacher saw all the labelled corpora but the written-* and mined ones.
"""


def _copy(source: Path, target: Path, weights: str, settings: list[str]) -> None:
    target.mkdir(exist_ok=True)
    for name in (weights, RESULTS):
        shutil.copyfile(source / name, target / name)
    compact = json.dumps(read_json(source / "tokenizer.json"), ensure_ascii=False, separators=(",", ":"))
    (target / "tokenizer.json").write_text(compact, encoding="utf-8")
    for name in settings:  # the package holds the code, so no copy of it is named
        write_json(target / name, {key: value for key, value in read_json(source / name).items() if key != "auto_map"})
    # Every word came from public corpora.
    limits = {key: value for key, value in read_json(source / "tokenizer_config.json").items() if key != "auto_map"}
    write_json(target / "tokenizer_config.json", limits | {"own_words": []})


def ship_teacher(source: Path) -> None:
    _copy(source, shipped_folder("teacher"), "adapter_model.safetensors", [ADAPTER_FILE, ADAPTER_SETTINGS])
    write_model_card(shipped_folder("teacher"), read_json(source / RESULTS))


def ship_student(source: Path, data: Path) -> None:
    from benchmarks.quality import measure

    target = shipped_folder()
    _copy(source, target, "model.safetensors", ["config.json"])
    measured = measure(data, ["pretrained", "teacher"])
    # People are told how often it is wrong on every kind of text, and not on Reddit's alone.
    for folder, name in ((target, "config.json"), (shipped_folder("teacher"), ADAPTER_SETTINGS)):
        write_json(folder / name, read_json(folder / name) | {"error_rate": measured.error_rates[folder.name]})
    credits = markdown_table(
        ["Corpus", "What it is", "Licence stated"], ([name, *credit] for name, credit in RECIPE["credits"].items())
    )
    about = _ABOUT_THE_DATA.format(credits=credits)
    # Its own start, the recipe's first AMR, is not published.
    run = read_json(source / RESULTS) | {
        "base_model": None,
        "vectors": read_json(BUILD / "reader" / RESULTS)["vectors"],
    }
    write_model_card(target, run, f"{measured.comparison}\n\n{measured.behaviour}\n{about}")
    teacher = shipped_folder("teacher")
    write_model_card(teacher, read_json(teacher / RESULTS), f"{measured.comparison}\n{about}")
    _merge_scores()
    print(measured.comparison)


def _merge_scores() -> None:
    teacher = Teacher("teacher", None, use_cpu=True, scores=str(SCORES))
    parts = list(teacher.store.glob("*.npy"))
    merged = teacher.keep(teacher.kept_scores())
    for part in set(parts) - {merged}:
        part.unlink()
