"""Scored rows out, in each format. It knows nothing of models."""
