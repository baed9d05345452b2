"""Training and fine-tuning on `Trainer`."""
