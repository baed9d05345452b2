"""From a prepared model to a trained one, judged against its start and calibrated. Every run goes through here."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from transformers import TrainingArguments

from ..console import say
from ..evaluation.metrics import auc, row_losses
from .arguments import fit_to_data
from .calibration import Calibration, calibrate
from .preparation import Prepared, label_columns
from .sampler import epoch_rows
from .settings import Settings
from .trainer import AMRTrainer

_BLENDS = (0.0, 0.25, 0.5, 0.75, 1.0)  # how much of training's change to the weights is kept


@dataclass
class Fitted:
    trainer: AMRTrainer  # its model holds the chosen weights, not yet calibrated
    timings: dict[str, float]
    calibration: Calibration
    blend: float
    labels: np.ndarray  # of the first corpus's held-out rows
    log_odds: dict[float, np.ndarray]  # of those rows, at each blend that was tried


def fit(prepared: Prepared, settings: Settings, args: TrainingArguments, flags: Sequence[str]) -> Fitted:
    start = _trainable(prepared.model)
    blends = _BLENDS[:: 2 if settings.recipe == "adapter" else 1] if prepared.starts_trained else (1.0,)
    fit_to_data(args, settings, flags, sum(epoch_rows(label_columns(prepared.rows["train"])[2], prepared.weights)))

    def trainer_for(model: Any, train: Dataset, validation: Dataset | None, args: TrainingArguments) -> AMRTrainer:
        return AMRTrainer(model, prepared.tokenizer, train, validation, prepared.weights, settings, args)

    held_out = []
    if prepared.folds:  # no rows are left to stop early on
        args.eval_strategy = "no"
    for fold in range(prepared.folds):
        say(f"Cross-validating: part {fold + 1} of {prepared.folds}.")
        quiet = copy.copy(args)
        quiet.save_strategy, quiet.logging_strategy, quiet.disable_tqdm = "no", "no", True
        trainer = trainer_for(copy.deepcopy(prepared.model), prepared.rows[f"train_{fold}"], None, quiet)
        trainer.fit(resume=False)
        held_out.append(_at_each_blend(trainer, start, blends, prepared.rows[f"validation_{fold}"]))
    trainer = trainer_for(prepared.model, prepared.rows["train"], prepared.rows.get("validation"), args)
    timings = trainer.fit()
    if not prepared.folds:
        validation = prepared.rows["validation"]
        held_out.append(
            _at_each_blend(trainer, start, blends, validation.select(np.flatnonzero(label_columns(validation)[2] == 0)))
        )

    labels = np.concatenate([labels for labels, _ in held_out])
    log_odds = {blend: np.concatenate([found[blend] for _, found in held_out]) for blend in blends}
    calibrations = {blend: calibrate(log_odds[blend], labels, prepared.share) for blend in blends}
    # A lower loss may come from calibration alone, so a blend must also rank the rows as well as the start.
    areas = {blend: auc(labels, log_odds[blend]) or 0.0 for blend in blends}
    blend = min((each for each in blends if areas[each] >= areas[blends[0]]), key=lambda each: calibrations[each].loss)
    if prepared.folds and 0 in blends:  # on so few rows, a small gain is as likely to be chance
        before, after = (calibrations[each].probabilities(log_odds[each]) for each in (0, blend))
        blend = blend if _is_clear_gain(labels, before, after) else 0.0
    _blend(prepared.model, start, _trainable(prepared.model), blend)
    if blend == 0:
        say("Training did not beat the starting model on held-out rows, so its weights are kept, recalibrated.")
    elif blend < 1:
        say(f"Held-out rows prefer weights {blend:.0%} of the way from the starting model's, so those are kept.")
    return Fitted(trainer, timings, calibrations[blend], blend, labels, log_odds)


def _is_clear_gain(labels: np.ndarray, before: np.ndarray, after: np.ndarray) -> bool:
    """Whether the log loss falls by more than its standard error."""
    gains = row_losses(labels, before) - row_losses(labels, after)
    return bool(gains.mean() > gains.std() / np.sqrt(len(gains)))


def _trainable(model: Any) -> dict[str, torch.Tensor]:
    return {name: weight.detach().cpu().clone() for name, weight in model.named_parameters() if weight.requires_grad}


@torch.no_grad()
def _blend(model: Any, start: dict[str, torch.Tensor], end: dict[str, torch.Tensor], blend: float) -> None:
    for name, weight in end.items():
        model.get_parameter(name).copy_(torch.lerp(start[name], weight, blend))


def _at_each_blend(
    trainer: AMRTrainer, start: dict[str, torch.Tensor], blends: Sequence[float], rows: Dataset
) -> tuple[np.ndarray, dict[float, np.ndarray]]:
    """The rows' labels and log-odds. The last blend is 1, so the model ends as it was."""
    end, log_odds = _trainable(trainer.model), {}
    for blend in blends:
        _blend(trainer.model, start, end, blend)
        log_odds[blend] = trainer.log_odds(rows)
    return label_columns(rows)[0].astype(int), log_odds
