"""The Attentional Multi-Reading model. Importing it registers model type "amr" with the Auto classes."""

from pathlib import Path

from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from tokenization.tokenizer import AMRTokenizer

from .configuration import AMRConfig
from .modeling import AMRForSequenceClassification, AMRModel

PRETRAINED = str(Path(__file__).parent / "pretrained")

AutoConfig.register(AMRConfig.model_type, AMRConfig, exist_ok=True)
AutoModel.register(AMRConfig, AMRModel, exist_ok=True)
AutoModelForSequenceClassification.register(AMRConfig, AMRForSequenceClassification, exist_ok=True)
AutoTokenizer.register(AMRConfig, tokenizer_class=AMRTokenizer, exist_ok=True)

__all__ = ["PRETRAINED", "AMRConfig", "AMRForSequenceClassification", "AMRModel", "AMRTokenizer"]
