"""One training run, from the data to a finished folder."""

import atexit
import copy
import hashlib
import json
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from accelerate import PartialState
from transformers import TrainingArguments

from hub_cards import check_token, write_model_card
from modeling_amr import AMRForSequenceClassification, AMRTokenizer

from ..columns import ReadOptions
from ..data.loading import Data
from ..publishing import push
from ..saving import staged, write_json
from ..scoring.scorer import Scorer
from .arguments import fit_to_data, parse_arguments
from .calibration import calibrate
from .preparation import Prepared, load_data, prepare
from .results import describe_run, score_splits
from .run_folder import RESULTS, RunFolder, stamp
from .settings import Settings
from .trainer import AMRTrainer

# These do not change the weights, so they may differ when a run resumes.
_FREE_ARGUMENTS = (
    "output_dir",
    "run_name",
    "log",
    "disable_tqdm",
    "report_to",
    "push_to_hub",
    "hub_",
    "local_rank",
)
_FREE_SETTINGS = ("dataset_name", "license")


def run_identity(data: Data, settings: Settings, args: TrainingArguments) -> dict[str, Any]:
    """All that decides the weights."""
    rows = hashlib.sha256()
    for split in filter(None, (*data.splits.values(), data.unlabeled)):
        for batch in split.iter(10_000):
            rows.update(json.dumps(batch).encode())
    return {
        **{key: value for key, value in args.to_dict().items() if not key.startswith(_FREE_ARGUMENTS)},
        **{key: value for key, value in asdict(settings).items() if key not in _FREE_SETTINGS},
        "teacher": list(map(stamp, settings.teacher or [])),
        "model": settings.model and stamp(settings.model),
        "vectors": stamp(settings.vectors),
        "data": rows.hexdigest(),
        "processes": args.world_size,
    }


def train(
    sources: Sequence[str], output_dir: str, given: Settings, options: ReadOptions, flags: Sequence[str]
) -> dict[str, Any] | None:
    """Returns the results, on the main process. `flags` are for TrainingArguments."""
    settings = given.completed()
    args = parse_arguments(settings, output_dir, flags)
    atexit.register(PartialState().destroy_process_group)
    # Trainer's own push would upload checkpoints' pickles as it goes.
    repository = (args.hub_model_id or Path(output_dir).resolve().name) if args.push_to_hub else None
    args.push_to_hub = False
    folder, is_main = RunFolder(Path(output_dir)), args.process_index == 0

    with ExitStack() as stack:
        if is_main:
            folder.check_free()
            if repository:
                check_token(repository)
            data = load_data(sources, options, settings, args)
            stack.enter_context(folder.claim(run_identity(data, settings, args)))
            if not folder.prepared.exists():
                with staged(folder.prepared) as draft:
                    prepare(data, settings, args).save(draft)
        PartialState().wait_for_everyone()
        if not folder.prepared.exists():
            raise FileNotFoundError(
                f"Process {args.process_index} cannot see {output_dir}. Put it on a disk that all machines share."
            )

        prepared = Prepared.load(folder.prepared)
        fit_to_data(args, settings, flags, len(prepared.rows["train"]))
        trainer = AMRTrainer(prepared.model, prepared.tokenizer, prepared.rows, settings, args)
        timings = trainer.fit()
        if not is_main:
            return None

        temperature, offset = _save_calibrated(
            prepared.model, prepared.tokenizer, data, settings, folder.draft, args.device.type
        )
        results = describe_run(data, given, flags, trainer) | timings | {"temperature": temperature, "offset": offset}
        results["scores"] = score_splits(folder.draft, data, settings, args.device.type)
        write_model_card(folder.draft, results)
        write_json(folder.draft / RESULTS, results)
        folder.finish()
    if repository:
        results["url"] = push(folder.path, repository, private=args.hub_private_repo is not False)
    return results


def _save_calibrated(
    trained: AMRForSequenceClassification,
    tokenizer: AMRTokenizer,
    data: Data,
    settings: Settings,
    folder: Path,
    device: str,
) -> tuple[float, float]:
    # A fresh model, since accelerate has wrapped the trained one in mixed precision.
    model = AMRForSequenceClassification(copy.deepcopy(trained.config))
    model.load_state_dict(trained.state_dict())
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)

    validation = data.splits["validation"][:]
    log_odds = Scorer(folder, device=device).branch_log_odds(validation["comment"], validation["response"]).sum(1)
    calibration = calibrate(model, log_odds, np.array(validation["label"]))
    # A half state dict from a float32 model is stored in halves and still loads as float32.
    halves = {name: weight.half() for name, weight in model.state_dict().items()}
    model.save_pretrained(folder, state_dict=halves if settings.weights_dtype == "float16" else None)
    return calibration
