"""Fine-tune RoBERTa on labelled pairs, as a teacher for `amr train --teacher`.

    python scripts/train_teacher.py DATA_FOLDER OUTPUT_FOLDER

DATA_FOLDER holds train.parquet and validation.parquet. A stopped run resumes.
"""

import argparse
from pathlib import Path

import torch
from datasets import load_dataset
from transformers import AutoModelForSequenceClassification, AutoTokenizer, Trainer, TrainingArguments

from amr_sarcasm.training.arguments import has_fast_bfloat16

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("output_dir", type=Path)
parser.add_argument("--model", default="FacebookAI/roberta-base")
parser.add_argument("--reads", choices=["pair", "response"], default="pair")
parser.add_argument("--layers", type=int, default=12, help="keep this many of the lowest layers")
parser.add_argument("--batch_size", type=int, default=32)
parser.add_argument("--learning_rate", type=float, default=5e-5)
options = parser.parse_args()
columns = ["comment", "response"] if options.reads == "pair" else ["response"]

tokenizer = AutoTokenizer.from_pretrained(options.model, model_max_length=64)
model = AutoModelForSequenceClassification.from_pretrained(
    options.model,
    num_hidden_layers=options.layers,
    id2label={0: "not_sarcastic", 1: "sarcastic"},
    # A single epoch cannot overfit, and drawing dropout masks is slow on a CPU.
    hidden_dropout_prob=0.0,
    attention_probs_dropout_prob=0.0,
)
for frozen in [model.base_model.embeddings, *model.base_model.encoder.layer[:4]]:
    frozen.requires_grad_(False)
# The classifier reads only the first position, so the last layer need not finish the others.
model.base_model.encoder.layer[-1].attention.output.register_forward_pre_hook(
    lambda module, inputs: tuple(states[:, :1] for states in inputs)
)

files = {split: str(options.data / f"{split}.parquet") for split in ["train", "validation"]}
data = load_dataset("parquet", data_files=files).map(
    lambda rows: tokenizer(*(rows[column] for column in columns), truncation=True), batched=True
)

use_cpu = not torch.cuda.is_available()
trainer = Trainer(
    model=model,
    args=TrainingArguments(
        output_dir=str(options.output_dir),
        num_train_epochs=1,
        learning_rate=options.learning_rate,
        warmup_steps=0.06,
        weight_decay=0.01,
        per_device_train_batch_size=options.batch_size,
        per_device_eval_batch_size=32,
        train_sampling_strategy="group_by_length",
        bf16=has_fast_bfloat16(use_cpu),
        use_cpu=use_cpu,
        logging_steps=100,
        save_steps=200,
        save_total_limit=1,
    ),
    train_dataset=data["train"],
    eval_dataset=data["validation"],
    processing_class=tokenizer,
    compute_metrics=lambda run: {"accuracy": (run.predictions.argmax(-1) == run.label_ids).mean()},
)
trainer.train(resume_from_checkpoint=any(options.output_dir.glob("checkpoint-*")) or None)
trainer.save_model()
print(trainer.evaluate())
