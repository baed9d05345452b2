"""Trainer, with soft targets, a repeatable order, early stopping and checkpoints that can be trusted."""

import math
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import DatasetDict
from safetensors import SafetensorError
from torch.utils.data import SequentialSampler
from transformers import EvalPrediction, Trainer, TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from modeling_amr import AMRTokenizer

from ..console import say
from ..scoring.probabilities import sigmoid
from .evaluate_module import SarcasmMetrics
from .run_folder import last_whole_checkpoint
from .sampler import StepSampler
from .settings import Settings


def _metrics(run: EvalPrediction) -> dict[str, float]:
    # The log loss is taken here, over each row once; Trainer's own counts the rows that fill up a last batch.
    logits = np.asarray(run.predictions)
    if not np.isfinite(logits).all():
        raise _diverged()
    metric = SarcasmMetrics(keep_in_memory=True)
    return metric.compute(
        predictions=sigmoid(logits[:, 1] - logits[:, 0]), references=np.asarray(run.label_ids).astype(int)
    )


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
    """For any classifier that takes the tokenizer's output. `labels` are probabilities of sarcasm."""

    def __init__(
        self, model: Any, tokenizer: AMRTokenizer, rows: DatasetDict, settings: Settings, args: TrainingArguments
    ) -> None:
        self.settings = settings
        self.lengths = rows["train"]["length"][:]
        model.get_input_embeddings().requires_grad_(settings.variant != "frozen_vectors")
        super().__init__(
            model=model,
            args=args,
            train_dataset=rows["train"],
            eval_dataset=rows["validation"],
            processing_class=tokenizer,
            compute_metrics=_metrics,
            callbacks=[_Watch(settings.patience)],
        )

    def fit(self) -> dict[str, float]:
        """Train, or resume, and end with the weights of the lowest validation loss. Returns the timings."""
        checkpoint = last_whole_checkpoint(Path(str(self.args.output_dir)))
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

    def compute_loss(
        self, model: Any, inputs: dict[str, Any], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        inputs = dict(inputs)
        targets = inputs.pop("labels")
        if model.training and self.settings.word_dropout:
            dropped = torch.rand_like(inputs["input_ids"], dtype=torch.float32) < self.settings.word_dropout
            inputs["input_ids"] = inputs["input_ids"].masked_fill(dropped, self.processing_class.unk_token_id)  # type: ignore[union-attr]
        outputs = model(**inputs)
        loss = torch.nn.functional.cross_entropy(
            outputs["logits"].float(),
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
        return StepSampler(self.lengths, step_rows, args.train_sampling_strategy == "group_by_length", args.seed)

    def _get_eval_sampler(self, eval_dataset: Any) -> Any:
        # Under group_by_length, Trainer's own would shuffle the rows that `predict` returns.
        return SequentialSampler(eval_dataset)

    def _save_checkpoint(self, model: Any, trial: Any) -> None:
        if not all(parameter.isfinite().all() for parameter in model.parameters()):
            raise _diverged()
        try:
            super()._save_checkpoint(model, trial)
        except (OSError, RuntimeError, SafetensorError) as error:  # each writer reports a full disk its own way
            raise OSError(
                f"Could not save a checkpoint in {self.args.output_dir} ({str(error).splitlines()[0]}). Earlier ones "
                "are intact: free some space, and run the same command again."
            ) from error

    def _save_rng_state(self, output_dir: str) -> None:
        super()._save_rng_state(output_dir)
        self.accelerator.wait_for_everyone()  # trainer_state.json comes next, and marks the checkpoint as whole
