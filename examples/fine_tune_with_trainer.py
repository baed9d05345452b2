"""Fine-tune the shipped model with a plain Trainer.

python examples/fine_tune_with_trainer.py LABELLED_TABLE OUTPUT_FOLDER
"""

import sys

from transformers import AutoModelForSequenceClassification, AutoTokenizer, Trainer, TrainingArguments

from amr_sarcasm import load_pairs
from modeling_amr import PRETRAINED

table, output_dir = sys.argv[1:]
tokenizer = AutoTokenizer.from_pretrained(PRETRAINED)
rows = load_pairs(table).map(lambda batch: tokenizer(batch["comment"], batch["response"]), batched=True)
splits = rows.train_test_split(test_size=0.2, seed=0)

trainer = Trainer(
    model=AutoModelForSequenceClassification.from_pretrained(PRETRAINED),
    args=TrainingArguments(output_dir, learning_rate=5e-4, per_device_train_batch_size=32, save_strategy="no"),
    train_dataset=splits["train"],
    eval_dataset=splits["test"],
    processing_class=tokenizer,
    compute_metrics=lambda run: {"accuracy": (run.predictions.argmax(-1) == run.label_ids).mean()},
)
before = trainer.evaluate()["eval_accuracy"]
trainer.train()
trainer.save_model()
print(f"Held-out accuracy: {before:.3f} before, {trainer.evaluate()['eval_accuracy']:.3f} after")
