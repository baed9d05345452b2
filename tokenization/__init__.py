"""Text to ids. Nothing is imported here, so that scoring an export never loads transformers."""
