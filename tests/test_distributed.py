import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from amr_sarcasm.training.settings import VARIANTS

from .helpers import ROOT, TINY, assert_same_weights, free_port, read_json, run

LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0"}
# Plain gradient descent, since Adam would hide gradients that are summed where they should be averaged.
EXACT = [
    *TINY,
    "--dropout",
    0,
    "--word_dropout",
    0,
    "--bf16",
    "false",
    "--num_train_epochs",
    2,
    "--optim",
    "sgd",
    "--learning_rate",
    0.5,
]


def torchrun(*args):
    launcher = [
        "-m",
        "torch.distributed.run",
        "--nproc_per_node",
        2,
        "--master_addr",
        "127.0.0.1",
        "--master_port",
        free_port(),
    ]
    return run(sys.executable, *launcher, *args, env=LOOPBACK)


def test_two_processes_reach_the_weights_of_one(amr, data, tmp_path):
    one, two = tmp_path / "one", tmp_path / "two"
    amr("train", "--data", data, "--output_dir", one, *EXACT, "--per_device_train_batch_size", 16)
    flags = ["--per_device_train_batch_size", 8, "--per_device_eval_batch_size", 6]
    done = torchrun("-m", "amr_sarcasm", "train", "--data", data, "--output_dir", two, *EXACT, *flags)
    assert_same_weights(one, two, tolerance=1e-4)
    results = [read_json(folder / "train_results.json") for folder in (one, two)]
    assert [each["world_size"] for each in results] == [1, 2]
    assert results[1]["validation_losses"] == pytest.approx(results[0]["validation_losses"], abs=1e-5)
    assert done.stdout.count("average_precision") == done.stderr.count("of train is sarcastic") == 1
    assert "'eval_n': 41" in done.stderr


def test_every_variant_takes_steps_on_two_processes(data, tmp_path):
    script = tmp_path / "variants.py"
    script.write_text("""
import json, sys
from amr_sarcasm.columns import ReadOptions
from amr_sarcasm.training.run import train
from amr_sarcasm.training.settings import VARIANTS, Settings
for variant in VARIANTS:
    settings = Settings(variant=variant, vectors="random", embedding_size=5, hidden_size=3)
    flags = ["--max_steps", "2", "--use_cpu"]
    if results := train([sys.argv[1]], f"{sys.argv[2]}/{variant}", settings, ReadOptions(), flags):
        print(json.dumps([variant, results["world_size"], results["recipe"]["steps"]]))
""")
    done = torchrun(script, data, tmp_path)
    assert list(map(json.loads, done.stdout.splitlines())) == [[variant, 2, 2] for variant in VARIANTS]


def accelerate_launch(config, launcher_flags, data, folder, **options):
    launcher = ["-m", "accelerate.commands.launch", "--config_file", ROOT / "examples" / "accelerate" / config]
    train = ["-m", "amr_sarcasm", "train", "--data", data, "--output_dir", folder, *TINY, "--max_steps", 2]
    return run(sys.executable, *launcher, *launcher_flags, *train, env=LOOPBACK, **options)


def test_the_multi_gpu_config(data, tmp_path):
    accelerate_launch("multi_gpu.yaml", ["--main_process_port", free_port()], data, tmp_path)
    assert read_json(tmp_path / "train_results.json")["world_size"] == 2


def test_the_multi_node_config_as_two_launchers(data, tmp_path, tmp_path_factory):
    logs = tmp_path_factory.mktemp("logs")
    flags = ["--num_processes", 2, "--main_process_ip", "127.0.0.1", "--main_process_port", free_port()]

    def machine(rank):
        # Torch's second launcher logs a traceback if the first exits before it, so workers get logs of their own.
        own = ["--machine_rank", rank, "--tee", 2, "--log_dir", logs]
        return accelerate_launch("multi_node.yaml", [*flags, *own], data, tmp_path, allow_traceback=True)

    with ThreadPoolExecutor(2) as pool:
        main, other = pool.map(machine, range(2))
    assert read_json(tmp_path / "train_results.json")["world_size"] == 2
    assert "average_precision" in main.stdout and not other.stdout
    workers = [log.read_text() for log in logs.rglob("stderr.log")]
    assert len(workers) == 2 and "of train is sarcastic" in "".join(workers) and "Traceback" not in "".join(workers)
