import ast
import json
import shutil
import sys
import zipfile

from .helpers import ROOT, run, write_csv


def test_a_wheel_scores_in_a_small_fresh_environment(tmp_path):
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info"))
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source)
    (wheel,) = tmp_path.glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0] for name in names if "dist-info" not in name} == {
        "amr_sarcasm",
        "hub_cards",
        "modeling_amr",
        "tokenization",
    }
    assert "hub_cards/templates/model.md" in names

    small = tmp_path / "small"
    run(sys.executable, "-m", "venv", small)
    pip = [small / "bin" / "pip", "install", "--quiet", "--constraint", ROOT / "constraints.txt"]
    run(*pip, "--requirement", ROOT / "requirements-scoring.txt")
    run(*pip, "--no-deps", wheel)
    assert sum(path.stat().st_size for path in small.rglob("*") if not path.is_symlink()) < 300_000_000

    amr = small / "bin" / "amr"
    table = write_csv(tmp_path / "in.csv", [{"text": "What a lovely queue /s"}] * 2)
    run(amr, "predict", table, "--output", "out.jsonl", "--int8", "--reasons", cwd=tmp_path)
    assert json.loads((tmp_path / "out.jsonl").read_text().splitlines()[0])["prediction"] == "sarcastic"
    run(amr, "explain", "--comment", "It is shut.", "--response", "Lovely /s", "--html", "why.html", cwd=tmp_path)
    assert "pip install" in run(amr, "predict", table, "--output", "out.parquet", cwd=tmp_path, status=1).stderr
    assert "pip install" in run(amr, "train", "--data", table, "--output_dir", "o", cwd=tmp_path, status=1).stderr


def test_each_part_imports_only_from_the_rows_below_it():
    rows = [
        "__main__",
        "cli",
        "app study",
        "training",
        "prediction publishing",
        "evaluation explaining exporting",
        "scoring data writing",
        "checkpoints columns",
        "pairs console saving markdown",
    ]
    row_of = {name: number for number, row in enumerate(rows) for name in row.split()}
    package = ROOT / "amr_sarcasm"
    for path in set(package.rglob("*.py")) - {package / "__init__.py"}:
        parts = path.relative_to(package).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level == len(parts) and node.module:
                target = node.module.split(".")[0]
                assert target == parts[0] or row_of[target] > row_of[parts[0]], f"{path} imports {target}"
