import signal

import pytest
from transformers import Trainer

from .helpers import TINY, assert_same_weights, main, python, read_json

# Checkpoints fall in the middle of epochs, which have 8 steps.
FLAGS = [*TINY, "--max_steps", "20", "--eval_steps", "6", "--learning_rate", "0.01"]


@pytest.fixture(scope="module")
def unbroken(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    assert main(["train", "--data", str(data), "--output_dir", str(folder), *FLAGS]) == 0
    return folder


@pytest.fixture
def train(amr, data, tmp_path):
    return lambda *more, **options: amr("train", "--data", data, "--output_dir", tmp_path, *FLAGS, *more, **options)


def fail_in(monkeypatch, method, step, error):
    original = getattr(Trainer, method)

    def failing(self, *args, **kwargs):
        if self.state.global_step == step:
            raise error
        return original(self, *args, **kwargs)

    monkeypatch.setattr(Trainer, method, failing)


def test_a_kill_in_the_middle_of_a_save(train, unbroken, data, tmp_path):
    script = """
import os, signal, torch
from amr_sarcasm.cli import main
save = torch.save
def save_or_die(content, path, **options):
    save(content, path, **options)
    if "checkpoint-18/optimizer" in str(path):
        os.truncate(path, 100)
        os.kill(os.getpid(), signal.SIGKILL)
torch.save = save_or_die
main()
"""
    python(script, "train", "--data", data, "--output_dir", tmp_path, *FLAGS, status=-signal.SIGKILL)
    assert "checkpoint-12" in train().stderr
    assert_same_weights(tmp_path, unbroken)


@pytest.mark.parametrize(("method", "step"), [("training_step", 2), ("training_step", 7), ("_finalize_training", 20)])
def test_ctrl_c(train, unbroken, tmp_path, monkeypatch, method, step):
    with monkeypatch.context() as patch:
        fail_in(patch, method, step, KeyboardInterrupt)
        train(status=130)
    train()
    assert_same_weights(tmp_path, unbroken)


def test_a_full_disk_then_changed_settings_then_the_same_command(train, unbroken, tmp_path, monkeypatch, data):
    with monkeypatch.context() as patch:
        fail_in(patch, "_save_optimizer_and_scheduler", 12, OSError(28, "No space left on device"))
        assert "free some space" in train(status=1).stderr
    assert "differ from it: dropout, seed." in train("--seed", 1, "--dropout", 0.4, status=1).stderr
    assert "differ from it: data." in train("--data", data / "train.csv", status=1).stderr
    train()
    assert_same_weights(tmp_path, unbroken)


def test_a_nan_loss_stops_the_run_and_spares_the_last_checkpoint(train, tmp_path, monkeypatch):
    original = Trainer.training_step

    def poisoned(self, model, inputs, *args):
        if self.state.global_step == 8:
            inputs["labels"][0] = float("nan")
        return original(self, model, inputs, *args)

    monkeypatch.setattr(Trainer, "training_step", poisoned)
    assert "no longer a finite number" in train(status=1).stderr
    assert [path.name for path in tmp_path.glob("checkpoint-*")] == ["checkpoint-6"]
    assert read_json(tmp_path / "checkpoint-6" / "trainer_state.json")["global_step"] == 6


def test_models_are_never_overwritten(amr, data, unbroken, checkpoint):
    assert "a finished model" in amr("train", "--data", data, "--output_dir", unbroken, *FLAGS, status=1).stderr
    assert "from something else" in amr("train", "--data", data, "--output_dir", checkpoint, *FLAGS, status=1).stderr
