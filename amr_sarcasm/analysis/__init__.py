"""Metrics, explanations, baselines and the ablation study."""
