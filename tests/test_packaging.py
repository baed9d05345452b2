import json
import shutil
import sys
import zipfile

from .helpers import ROOT, run


def test_a_wheel_predicts_outside_the_checkout(tmp_path):
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info"))
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source)
    (wheel,) = tmp_path.glob("*.whl")
    site = tmp_path / "site"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel)
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0] for name in names if "dist-info" not in name} == {
        "amr_sarcasm",
        "hub_cards",
        "modeling_amr",
        "tokenization",
    }
    assert "hub_cards/templates/model.md" in names

    env = {"PYTHONPATH": str(site), "PYTHONVERBOSE": "1"}
    done = run(site / "bin" / "amr", "predict", "--response", "What a lovely queue /s", env=env, cwd=tmp_path)
    assert json.loads(done.stdout)["prediction"] == "sarcastic"
    assert str(site / "modeling_amr") in done.stderr
