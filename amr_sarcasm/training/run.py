"""One training run, from the data to a finished folder."""

import atexit
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

from accelerate import PartialState
from transformers import TrainingArguments

from hub_cards import check_token, write_model_card

from ..checkpoints import stamp
from ..columns import ReadOptions
from ..publishing import push
from ..saving import staged, write_json
from .arguments import parse_arguments
from .fitting import fit
from .mix import Mix, load_mix
from .preparation import Prepared, prepare
from .results import describe_run, error_rate, score_splits
from .run_folder import RESULTS, RunFolder, saving_in
from .settings import Settings
from .starting_model import save_model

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
_FREE_SETTINGS = ("dataset_name", "license", "teacher_scores")


def run_identity(mix: Mix, settings: Settings, args: TrainingArguments) -> dict[str, Any]:
    """All that decides the weights."""
    return {
        **{key: value for key, value in args.to_dict().items() if not key.startswith(_FREE_ARGUMENTS)},
        **{key: value for key, value in asdict(settings).items() if key not in _FREE_SETTINGS},
        "teacher": list(map(stamp, settings.teacher or [])),
        "model": settings.model and stamp(settings.model),
        "vectors": settings.vectors and stamp(settings.vectors),
        "sentence_vectors": settings.sentence_vectors and stamp(settings.sentence_vectors),
        "data": mix.digest(),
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
            mix = load_mix(sources, options, settings, args.seed if args.data_seed is None else args.data_seed)
            stack.enter_context(folder.claim(run_identity(mix, settings, args)))
            if not folder.prepared.exists():
                prepared = prepare(mix, settings, args)
                with saving_in(output_dir), staged(folder.prepared) as draft:
                    prepared.save(draft)
        PartialState().wait_for_everyone()
        if not folder.prepared.exists():
            raise FileNotFoundError(
                f"Process {args.process_index} cannot see {output_dir}. Put it on a disk that all machines share."
            )

        prepared = Prepared.load(folder.prepared)
        fitted = fit(prepared, settings, args, flags)
        if not is_main:
            return None

        model = fitted.trainer.accelerator.unwrap_model(prepared.model, keep_fp32_wrapper=False)
        fitted.calibration.fold_into(model)
        model.config.error_rate = error_rate(fitted)
        with saving_in(output_dir):
            save_model(model, prepared.tokenizer, folder.draft, settings.weights_dtype)
        results = describe_run(mix, given, flags, fitted)
        results["scores"] = score_splits(folder.draft, mix, fitted, settings.model if prepared.starts_trained else None)
        write_model_card(folder.draft, results)
        write_json(folder.draft / RESULTS, results)
        folder.finish()
    if repository:
        results["url"] = push(folder.path, repository, private=args.hub_private_repo is not False)
    return results
