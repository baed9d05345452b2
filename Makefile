PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
FOR_SHIPPING := --dataset_name "SARC sample" --license mit --weights_dtype float16

.PHONY: demo test pretrained distilled

demo: $(INSTALLED)
	$(BIN)/python examples/pipeline.py

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n 2 --dist loadfile

$(INSTALLED): setup.py constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[onnx,app,dev]"
	touch $@

# make pretrained SARC=folder FIGLANG=folder
pretrained: $(INSTALLED)
	$(BIN)/amr train --data $(SARC) --output_dir build/pretrained $(FOR_SHIPPING)
	$(BIN)/python -m scripts.ship build/pretrained $(SARC) $(FIGLANG)

# make distilled SARC=folder FIGLANG=folder
distilled: $(INSTALLED) build/teacher/model.safetensors
	$(BIN)/python scripts/make_unlabeled.py $(SARC)/train.parquet build/unlabeled.parquet
	$(BIN)/amr train --data $(SARC) --output_dir build/distilled $(FOR_SHIPPING) \
		--teacher build/teacher --unlabeled build/unlabeled.parquet \
		--num_train_epochs 4 --dropout 0.15 --word_dropout 0.08 --vector_rate 0.3 --augment 0.25
	$(BIN)/python -m benchmarks.quality $(SARC) $(FIGLANG) --model build/distilled --teacher build/teacher

build/teacher/model.safetensors: | $(INSTALLED)
	$(BIN)/python scripts/train_teacher.py $(SARC) build/teacher
