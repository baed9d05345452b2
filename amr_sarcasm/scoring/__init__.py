"""Texts in, verdicts out. AMR on a CPU needs neither torch nor transformers."""
