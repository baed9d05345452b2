"""The Self-Annotated Reddit Corpus, as a datasets builder."""
