"""Model and data set cards, and the upload of a folder that is ready."""

from .cards import MODEL_PLACEHOLDER, sarc_card, write_model_card
from .uploading import check_token, upload

__all__ = ["MODEL_PLACEHOLDER", "check_token", "sarc_card", "upload", "write_model_card"]
