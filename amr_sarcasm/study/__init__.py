"""The paper's study: ablations and baselines."""
