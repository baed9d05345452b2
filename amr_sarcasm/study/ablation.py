"""Train the paper's variants and baselines on the same rows."""

import contextlib
import copy
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from transformers import TrainingArguments, set_seed

from modeling_amr import AMRForSequenceClassification

from ..columns import ReadOptions
from ..console import say
from ..data.loading import Data
from ..saving import is_signed_record, read_json, refuse_filled_folder, write_json, write_text
from ..training.arguments import parse_arguments
from ..training.fitting import fit
from ..training.mix import load_mix
from ..training.preparation import Prepared, as_examples, encode, prepare
from ..training.run import run_identity
from ..training.run_folder import digests, refuse_changes, remove_checkpoints
from ..training.settings import VARIANTS, Settings
from .baselines import ResponseCNN, fit_bag_of_words
from .comparison import Study


def ablate(
    sources: Sequence[str],
    folder: Path,
    given: Settings,
    options: ReadOptions,
    flags: Sequence[str],
    names: Sequence[str],
    seeds: Sequence[int],
) -> str:
    """Returns the results as Markdown. Finished runs are skipped, and an interrupted one resumes."""
    settings = replace(given.completed(), folds=0)
    args = parse_arguments(settings, str(folder), flags)
    if args.world_size > 1 or args.push_to_hub:
        raise ValueError(
            "`amr ablate` runs in one process and pushes nothing. Leave out the launcher and --push_to_hub."
        )
    record = folder / "study.json"
    if not is_signed_record(record):
        refuse_filled_folder(folder)
    mix = load_mix(sources, options, settings, args.seed if args.data_seed is None else args.data_seed)
    data = mix.home.data
    if "test" not in data.splits:
        raise ValueError(f"Expected a test table in {data.name}, found none. Add one, or pass a single table.")
    if any(folder.glob("runs/*")):
        refuse_changes(record, run_identity(mix, settings, args))
    write_json(record, digests(run_identity(mix, settings, args)))

    # A bag of words has no randomness, so one run serves every seed.
    paths = {
        name: [folder / "runs" / (name if name == "bag_of_words" else f"{name}-{seed}") for seed in seeds]
        for name in names
    }
    prepared = None
    for at, seed in enumerate(seeds):
        for name, path in ((name, paths[name][at]) for name in names):
            if path.with_suffix(".json").exists():
                continue
            say(f"Training {path.name}.")
            if name == "bag_of_words":
                probabilities = _bag_of_words(data)
            else:
                if prepared is None:
                    prepared = prepare(mix, settings, args)
                    prepared.rows["test"] = encode(prepared.tokenizer, as_examples(data.splits["test"]))
                run_args = copy.copy(args)
                run_args.output_dir, run_args.seed = str(path), seed
                probabilities = _train(name, prepared, settings, run_args, flags)
            write_json(path.with_suffix(".json"), probabilities.round(5).tolist())
            remove_checkpoints(path)
            with contextlib.suppress(OSError):
                path.rmdir()

    answers = {name: np.array([read_json(path.with_suffix(".json")) for path in paths[name]]) for name in names}
    study = Study(data.splits["test"][:], answers, seeds, len(data.splits["train"]))
    write_json(folder / "results.json", study.results())
    write_text(folder / "results.md", study.markdown())
    return study.markdown()


def _bag_of_words(data: Data) -> np.ndarray:
    model = fit_bag_of_words(data.splits["train"][:], data.splits["validation"][:])
    return model.predict_proba(data.splits["test"]["response"][:])[:, 1]


def _train(
    name: str, prepared: Prepared, settings: Settings, args: TrainingArguments, flags: Sequence[str]
) -> np.ndarray:
    """The probabilities that one trained run gives the test rows."""
    set_seed(args.seed)
    vectors = prepared.model.get_input_embeddings().weight
    model: torch.nn.Module
    if name == "cnn":
        model = ResponseCNN(vectors, settings.dropout)
    else:
        config = copy.deepcopy(prepared.model.config)
        config.update(VARIANTS[name])
        model = AMRForSequenceClassification(config)
        model.get_input_embeddings().load_state_dict({"weight": vectors})
    fitted = fit(replace(prepared, model=model), replace(settings, variant=name), args, flags)
    return fitted.calibration.probabilities(fitted.trainer.log_odds(prepared.rows["test"]))
