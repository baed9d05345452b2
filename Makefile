PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test pretrained

demo: $(INSTALLED)
	$(BIN)/python examples/pipeline.py

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n 2 --dist worksteal

$(INSTALLED): setup.py requirements-scoring.txt constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[app,dev]"
	touch $@

# make pretrained DATA=folder [STEPS="prepare teacher mine reader student ship"]
pretrained: $(INSTALLED)
	$(BIN)/python -m scripts.pretrained $(DATA) $(STEPS)
