import os
import shutil
import tempfile

# Set before the libraries read them: no test may reach the network, or see the user's cache, token or settings.
_HOME = tempfile.mkdtemp(prefix="amr-tests-")
for _name in [name for name in os.environ if name.startswith(("HF_", "AMR_"))]:
    del os.environ[_name]
os.environ.update(HF_HOME=_HOME, HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1", OMP_NUM_THREADS="1")
os.environ.update(ORT_DISABLE_TELEMETRY="1", RAY_USAGE_STATS_ENABLED="0")

import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402
from hypothesis.internal.conjecture import providers  # noqa: E402

from . import helpers  # noqa: E402
from .stand_in_hub import TOKEN, Hub  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
# Hypothesis also draws constants from whichever modules are imported, so examples would depend on the tests' order.
providers._get_local_constants = providers.Constants


def pytest_unconfigure():
    shutil.rmtree(_HOME, ignore_errors=True)


@pytest.fixture
def amr(capsys):
    """Run the command in this process."""
    return lambda *args, status=0: helpers.run_in_process(capsys, args, status)


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    """A tiny untrained model."""
    folder = tmp_path_factory.mktemp("checkpoint")
    helpers.tiny_model().save_pretrained(folder)
    helpers.tiny_tokenizer().save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def exported(checkpoint, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "model"
    assert helpers.main(["export", "--model", str(checkpoint), "--output_dir", str(folder)]) == 0
    return folder


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for seed, (split, count) in enumerate({"train": 203, "validation": 41, "test": 60}.items()):
        helpers.write_csv(folder / f"{split}.csv", helpers.made_up_rows(count, seed))
    return folder


@pytest.fixture(scope="session")
def trained(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained") / "model"
    flags = [
        "train",
        "--data",
        data,
        "--output_dir",
        folder,
        *helpers.TINY,
        "--learning_rate",
        0.02,
        "--num_train_epochs",
        6,
    ]
    assert helpers.main(list(map(str, flags))) == 0
    return folder


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("needs Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=program, args=[only_loopback, "--disable-quic"])


@pytest.fixture(scope="session")
def transformer(tmp_path_factory):
    """A tiny BERT classifier with the stock label names, as a source of vectors and as a teacher."""
    import torch
    from transformers import BertConfig, BertForSequenceClassification, BertTokenizer

    folder = tmp_path_factory.mktemp("transformer")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *helpers.WORDS]
    BertTokenizer(vocab={word: index for index, word in enumerate(words)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 12, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
    BertForSequenceClassification(BertConfig(vocab_size=len(words), initializer_range=0.4, **sizes)).save_pretrained(
        folder
    )
    return folder


@pytest.fixture
def hub(tmp_path):
    hub = Hub()
    with helpers.serving(hub.handler()) as hub.url:
        hub.env = {
            "HF_ENDPOINT": hub.url,
            "HF_HOME": str(tmp_path / "home"),
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_XET": "1",
            "HF_TOKEN": TOKEN,
        }
        yield hub


def pytest_make_parametrize_id(val, argname):
    """Whole files make poor names: compressed ones hold the time, on which parallel workers would disagree."""
    return argname if isinstance(val, bytes) or (isinstance(val, str) and len(val) > 200) else None
