"""TrainingArguments from the recipe, the machine, the size of the data and the user's flags."""

import math
from collections.abc import Sequence
from typing import NoReturn

import torch
from transformers import HfArgumentParser, TrainingArguments

from ..console import say
from ..scoring.classifier_backend import has_fast_bfloat16
from .settings import RECIPES, Settings

_SMALL_DATA_ROWS = 10_000
_SMALL_DATA_STEPS = 150  # under this, a new model has barely begun to learn
_FINE_TUNING_STEPS = 50
_FINE_TUNING_RATES = (5e-4, 4e-3)  # the highest is for up to _FEW_ROWS, and falls with the root of the rows
_FEW_ROWS = 400


class _Parser(HfArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(
            f"{message}. Expected the flags that --help lists, or those of transformers' TrainingArguments."
        )


def _given(flags: Sequence[str]) -> set[str]:
    return {flag[2:].partition("=")[0].replace("-", "_") for flag in flags if flag.startswith("--")}


def parse_arguments(settings: Settings, output_dir: str, flags: Sequence[str]) -> TrainingArguments:
    """Also joins the process group, under a distributed launcher."""
    if "hub_token" in _given(flags):
        raise ValueError("A token on the command line ends up in logs. Run `hf auth login`, or set HF_TOKEN.")
    if "resume_from_checkpoint" in _given(flags):
        raise ValueError(
            "A run resumes by itself when its command is repeated. To start from a checkpoint, use --model."
        )
    parser = _Parser(TrainingArguments, allow_abbrev=False)  # type: ignore[arg-type]
    parser.set_defaults(
        output_dir=output_dir,
        use_cpu=not torch.cuda.is_available(),
        per_device_eval_batch_size=128,
        eval_strategy="steps",
        logging_steps=100,
        logging_nan_inf_filter=False,  # it would hide a NaN, and waits for the GPU at every step
        save_total_limit=2,
        label_names=["labels"],
        metric_for_best_model="log_loss",
        ddp_find_unused_parameters=False,
        ddp_timeout=24 * 3600,  # the others wait while the main process runs the teachers
        **RECIPES[settings.recipe].arguments,
    )
    values = parser.parse_args(list(flags))
    if settings.recipe != "paper" and not {"bf16", "fp16"} & _given(flags):
        values.bf16 = has_fast_bfloat16(values.use_cpu)
        values.fp16 = not values.bf16 and not values.use_cpu
    values.dataloader_pin_memory &= not values.use_cpu
    args = TrainingArguments(**vars(values))
    if args.n_gpu > 1:  # Trainer would use DataParallel, which multiplies the batch and skips autocast
        say(f"Using one of {args.n_gpu} GPUs. For all: torchrun --nproc_per_node {args.n_gpu} -m amr_sarcasm ...")
        args._n_gpu = 1
    return args


def fit_to_data(args: TrainingArguments, settings: Settings, flags: Sequence[str], rows: int) -> None:
    """Set what depends on the number of training rows, unless the user did."""
    given = _given(flags)
    is_small = settings.recipe != "paper" and rows < _SMALL_DATA_ROWS
    if is_small and "per_device_train_batch_size" not in given:
        args.per_device_train_batch_size = 32
    steps_per_epoch = math.ceil(rows / (args.train_batch_size * args.gradient_accumulation_steps * args.world_size))
    if is_small and "num_train_epochs" not in given:
        steps, fewest, most = (_FINE_TUNING_STEPS, 2, 6) if settings.fine_tunes_amr else (_SMALL_DATA_STEPS, 3, 20)
        args.num_train_epochs = min(most, max(fewest, math.ceil(steps / steps_per_epoch)))
    if settings.fine_tunes_amr and "learning_rate" not in given:
        lowest, highest = _FINE_TUNING_RATES
        args.learning_rate = min(highest, max(lowest, highest * math.sqrt(_FEW_ROWS / rows)))

    # Only a saved checkpoint can be kept as the best, so each evaluation also saves. Counting in steps
    # gives each step one save; counting in epochs saves the last step twice, the second time in place.
    if "epoch" in (args.eval_strategy, args.save_strategy):
        args.eval_strategy = "steps"
        args.save_strategy = "no" if args.save_strategy == "no" else "steps"
    if "eval_steps" not in given:
        args.eval_steps = steps_per_epoch
    if "save_steps" not in given:
        args.save_steps = args.eval_steps or steps_per_epoch
