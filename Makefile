PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test pretrained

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
pretrained: $(INSTALLED) build/teacher/model.safetensors build/unlabeled.parquet
	$(BIN)/amr train --data $(SARC) --output_dir build/student \
		--teacher build/teacher --teacher_reads response --unlabeled build/unlabeled.parquet \
		--num_train_epochs 4 --dropout 0.15 --word_dropout 0.08 --vector_rate 0.3 --augment 0.25 \
		--dataset_name "SARC sample" --license mit --weights_dtype float16
	$(BIN)/python -m scripts.ship build/student build/teacher $(SARC) $(FIGLANG)

build/teacher/model.safetensors: | $(INSTALLED)
	$(BIN)/python scripts/train_teacher.py $(SARC) build/teacher \
		--reads response --layers 10 --batch_size 64 --learning_rate 7e-5

build/unlabeled.parquet: | $(INSTALLED)
	$(BIN)/python scripts/make_unlabeled.py $(SARC)/train.parquet $@
