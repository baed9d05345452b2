"""Measure a trained model, write its card, and put it in the package as the shipped checkpoint.

python -m scripts.ship MODEL TEACHER SARC_SAMPLE_FOLDER FIGLANG_FOLDER
"""

import shutil
import sys
from pathlib import Path

from amr_sarcasm.saving import read_json, write_json
from benchmarks.quality import measure
from hub_cards import write_model_card
from modeling_amr import PRETRAINED

ABOUT_THE_DATA = """
### Reading these figures

- The rows are English Reddit pairs from SARC, merged from public samples of it, de-duplicated, and split by
  parent comment. This is not the paper's split and is probably easier, so these are not the paper's scores.
- The labels are self-annotated: authors ended their response with "/s". Unmarked sarcasm counts as sincere.
  We found no licence stated for the corpus.
- Some training rows come from SARC's official test files, so this model has no valid score on those.
- FigLang is the Reddit half of the 2020 shared task (Ghosh, Vajpayee and Muresan). None of it was trained on.
- The teacher is the lowest ten layers of FacebookAI/roberta-base, after one epoch on the responses of all the
  training rows. It never saw a comment. The model-labelled rows are sentences of the training comments.
- The forms under "What people type" are made by the code that also makes them for training, except FigLang's.
- `make pretrained` in the `amr-sarcasm` repository rebuilds the teacher, this model and this card.
"""

model, teacher, sarc, figlang = sys.argv[1:]
source, target = Path(model), Path(PRETRAINED)
measured = measure(Path(sarc), Path(figlang), model, teacher, reads="response")

target.mkdir(exist_ok=True)
for name in ("model.safetensors", "tokenizer.json", "train_results.json"):
    shutil.copyfile(source / name, target / name)
for name in ("config.json", "tokenizer_config.json"):  # the package holds the code, so no copy of it is named
    write_json(target / name, {key: value for key, value in read_json(source / name).items() if key != "auto_map"})
write_model_card(target, read_json(source / "train_results.json"), measured + "\n" + ABOUT_THE_DATA)
print(measured)
