"""Trainer, with soft targets, a repeatable order, early stopping and checkpoints that can be trusted."""

import math
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from torch.utils.data import SequentialSampler
from transformers import EvalPrediction, Trainer, TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from modeling_amr import AMRTokenizer

from ..console import say
from ..evaluation.metrics import HEADLINE
from ..scoring.probabilities import sigmoid
from .adapters import ready_to_train
from .evaluate_module import SarcasmMetrics
from .preparation import label_columns
from .run_folder import last_whole_checkpoint, mark_checkpoint, remove_checkpoints, saving_in
from .sampler import StepSampler
from .settings import Settings


def _metrics(run: EvalPrediction) -> dict[str, float]:
    """The mean over corpora, and each one's own if there are several."""
    # The log loss is taken here, over each row once; Trainer's own counts the rows that fill up a last batch.
    logits = np.asarray(run.predictions)
    if not np.isfinite(logits).all():
        raise _diverged()
    labels, offsets, corpora = np.asarray(run.label_ids).T
    probabilities = sigmoid(logits[:, 1] - logits[:, 0] + offsets)
    scores = {
        int(number) + 1: SarcasmMetrics(keep_in_memory=True).compute(
            predictions=probabilities[corpora == number], references=labels[corpora == number].astype(int)
        )
        for number in np.unique(corpora)
    }
    means = {name: float(np.mean([each[name] for each in scores.values()])) for name in (*HEADLINE, "log_loss")}
    apart = {f"{name}_{number}": each[name] for number, each in scores.items() for name in ("accuracy", "auc")}
    return (
        means
        | {"n": len(labels)}
        | {name: value for name, value in apart.items() if value is not None and len(scores) > 1}
    )


def _by_length(rows: Dataset) -> tuple[Dataset, np.ndarray]:
    """Spares the padding."""
    order = np.argsort(rows["length"][:], kind="stable")
    return rows.select(order, keep_in_memory=True), order


def _diverged() -> ValueError:
    return ValueError(
        "The loss is no longer a finite number. Checkpoints from before that are intact. "
        "Try a lower --learning_rate, in a new --output_dir."
    )


def _evaluations_since_best(state: TrainerState) -> int:
    """From the saved log, so that a resumed run stops where an unbroken one would."""
    losses = [entry["eval_log_loss"] for entry in state.log_history if "eval_log_loss" in entry]
    return len(losses) - 1 - int(np.argmin(losses)) if losses else 0


class _Watch(TrainerCallback):
    def __init__(self, patience: int) -> None:
        self.patience = patience

    def on_log(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        if not math.isfinite(kwargs["logs"].get("loss", 0)):
            raise _diverged()

    def on_evaluate(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        control.should_save |= args.save_strategy != "no"
        control.should_training_stop |= _evaluations_since_best(state) >= self.patience


class AMRTrainer(Trainer):
    """For any classifier that takes the tokenizer's output. `weights` has one for each corpus."""

    def __init__(
        self,
        model: Any,
        tokenizer: AMRTokenizer,
        train: Dataset,
        validation: Dataset | None,
        weights: Sequence[float],
        settings: Settings,
        args: TrainingArguments,
    ) -> None:
        self.settings, self.weights = settings, weights
        self.corpora = label_columns(train)[2]
        self.lengths = train["length"][:]
        if settings.recipe == "adapter":
            ready_to_train(model, settings.dropout, args.bf16)
        else:
            model.get_input_embeddings().requires_grad_(settings.variant != "frozen_vectors")
        super().__init__(
            model=model,
            args=args,
            train_dataset=train,
            eval_dataset=validation and _by_length(validation)[0],
            processing_class=tokenizer,
            compute_metrics=_metrics,
            callbacks=[_Watch(settings.patience)],
        )

    def fit(self, resume: bool = True) -> dict[str, float]:
        """Train, or resume, and end with the weights of the lowest validation loss. Returns the timings."""
        checkpoint = last_whole_checkpoint(Path(str(self.args.output_dir))) if resume else None
        timings: dict[str, float] = {}
        if checkpoint:
            say(f"Resuming from {checkpoint}.")
            self.state = TrainerState.load_from_json(str(checkpoint / "trainer_state.json"))
        is_over = (
            self.state.global_step >= self.state.max_steps
            or _evaluations_since_best(self.state) >= self.settings.patience
        )
        if checkpoint and is_over:
            self._load_from_checkpoint(str(checkpoint))
        else:
            with redirect_stdout(sys.stderr):  # Trainer prints its log
                timings = self.train(resume_from_checkpoint=str(checkpoint) if checkpoint else None).metrics
        self.accelerator.wait_for_everyone()
        if self.state.best_model_checkpoint:  # by name, so that the run's folder can move
            self._load_from_checkpoint(
                str(Path(str(self.args.output_dir), Path(self.state.best_model_checkpoint).name))
            )
        self.accelerator.wait_for_everyone()
        return timings

    def log_odds(self, rows: Dataset) -> np.ndarray:
        rows, order = _by_length(rows)
        logits = np.asarray(self.predict(rows).predictions, dtype=float)
        return (logits[:, 1] - logits[:, 0])[np.argsort(order)]

    def compute_loss(
        self, model: Any, inputs: dict[str, Any], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        inputs = dict(inputs)
        targets, offsets, _ = inputs.pop("labels").T
        if model.training and self.settings.word_dropout:
            dropped = torch.rand_like(inputs["input_ids"], dtype=torch.float32) < self.settings.word_dropout
            inputs["input_ids"] = inputs["input_ids"].masked_fill(dropped, self.processing_class.unk_token_id)  # type: ignore[union-attr]
        outputs = model(**inputs)
        loss = torch.nn.functional.cross_entropy(
            outputs["logits"].float() + torch.stack([torch.zeros_like(offsets), offsets], dim=1),
            torch.stack([1 - targets, targets], dim=1),
            label_smoothing=self.args.label_smoothing_factor,
        )
        return (loss, {"logits": outputs["logits"]}) if return_outputs else loss

    def create_optimizer(self, *args: Any, **kwargs: Any) -> Any:
        optimizer = super().create_optimizer(*args, **kwargs)
        vectors = self.accelerator.unwrap_model(self.model).get_input_embeddings().weight
        for group in list(optimizer.param_groups):
            others = [parameter for parameter in group["params"] if parameter is not vectors]
            if others and len(others) < len(group["params"]):
                group["params"] = others
                optimizer.add_param_group({**group, "params": [vectors], "lr": group["lr"] * self.settings.vector_rate})
        return optimizer

    def _get_train_sampler(self, train_dataset: Any = None) -> Any:
        args = self.args
        if args.train_sampling_strategy not in ("random", "group_by_length"):
            return super()._get_train_sampler(train_dataset)
        step_rows = args.train_batch_size * args.gradient_accumulation_steps * args.world_size
        return StepSampler(
            self.lengths,
            self.corpora,
            self.weights,
            step_rows,
            args.train_sampling_strategy == "group_by_length",
            args.seed,
        )

    def _get_eval_sampler(self, eval_dataset: Any) -> Any:
        # Under group_by_length, Trainer's own would shuffle the rows that `predict` returns.
        return SequentialSampler(eval_dataset)

    def _save_checkpoint(self, model: Any, trial: Any) -> None:
        if not all(parameter.isfinite().all() for parameter in model.parameters()):
            raise _diverged()
        folder, limit = Path(str(self.args.output_dir)), self.args.save_total_limit
        self.args.save_total_limit = None  # Trainer would delete any folder of a checkpoint's name
        try:
            with saving_in(folder):
                if self.args.should_save:
                    mark_checkpoint(folder / f"checkpoint-{self.state.global_step}")
                self.accelerator.wait_for_everyone()
                super()._save_checkpoint(model, trial)
        finally:
            self.args.save_total_limit = limit
        if limit and self.args.should_save:
            remove_checkpoints(folder, limit, Path(self.state.best_model_checkpoint or "").name)

    def _save_rng_state(self, output_dir: str) -> None:
        super()._save_rng_state(output_dir)
        self.accelerator.wait_for_everyone()  # trainer_state.json comes next, and marks the checkpoint as whole
