"""The recipe, and where a build keeps things."""

import tomllib
from pathlib import Path

RECIPE = tomllib.loads(Path(__file__).with_name("recipe.toml").read_text(encoding="utf-8"))
SCORES = Path(__file__).with_name("teacher_scores")
BUILD = Path("build")
CORPORA = BUILD / "corpora"
