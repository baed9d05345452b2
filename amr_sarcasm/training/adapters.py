"""Fine-tune another encoder as a LoRA adapter: a few megabytes that go on top of its base."""

import json
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from tokenizers import Regex, Tokenizer, normalizers
from transformers import AutoTokenizer

from modeling_amr import AMRTokenizer
from tokenization.tidying import tidying_steps

from ..checkpoints import ADAPTER_SETTINGS, load_base
from ..pairs import LABEL_NAMES
from ..saving import write_json

_RANK = 24  # roberta-base's adapter is then 6.5 MB in float16
_FROZEN_SHARE = 1 / 3  # of the layers, the lowest: the backward pass ends above them
_LIMITS = {"max_comment_length": 96, "max_response_length": 160}  # a batch at both limits takes about 5 GB


def new_adapter(name: str, limits: dict[str, int]) -> tuple[Any, AMRTokenizer]:
    base = load_base(name)
    layers = base.config.num_hidden_layers
    # The head is trained whole, so it takes no adapter.
    adapted = [
        path
        for path, layer in base.named_modules()
        if isinstance(layer, torch.nn.Linear)
        and any(part.isdigit() and int(part) >= int(layers * _FROZEN_SHARE) for part in path.split(".")[:4])
    ]
    heads = [
        path
        for path, child in base.named_children()
        if child is not base.base_model and any(True for _ in child.parameters())
    ]
    config = LoraConfig(
        task_type="SEQ_CLS", r=_RANK, lora_alpha=2 * _RANK, target_modules=adapted, modules_to_save=heads
    )
    return get_peft_model(base, config), _tokenizer(name, _LIMITS | limits)


def _tokenizer(name: str, limits: dict[str, int]) -> AMRTokenizer:
    """The encoder's own pieces, behind AMR's tidying and its cut for each side."""
    stock = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    steps = [*tidying_steps(), normalizers.Replace(Regex(r"\s+"), " "), normalizers.Strip()]
    stored, tidy = json.loads(stock.backend_tokenizer.to_str()), normalizers.Sequence(steps).normalize_str
    # Added tokens are tidied too, and one left empty, such as a run of spaces, would match without end.
    for token in stored["added_tokens"]:
        if tidy(token["content"]) != token["content"]:
            token.update(special=True, normalized=False)  # never read from a text, and the ids stay
    backend = Tokenizer.from_str(json.dumps(stored))
    backend.no_padding()
    backend.no_truncation()
    backend.normalizer = normalizers.Sequence([*steps, *filter(None, [backend.normalizer])])
    return AMRTokenizer(
        tokenizer_object=backend,
        pad_token=stock.pad_token,
        unk_token=stock.unk_token,
        own_words=[],
        model_input_names=stock.model_input_names,
        **limits,
    )


def ready_to_train(model: Any, dropout: float, bfloat16: bool) -> None:
    if not torch.cuda.is_available():  # the fused kernel's backward pass is slow on a CPU
        model.set_attn_implementation("eager")
    for layer in model.modules():
        if isinstance(layer, torch.nn.Dropout):
            layer.p = dropout
    if bfloat16:  # autocast would otherwise convert every frozen weight at every step
        for parameter in model.parameters():
            if not parameter.requires_grad:
                parameter.data = parameter.data.bfloat16()


def save_adapter(model: Any, folder: Path, **options: Any) -> None:
    model.save_pretrained(folder, save_embedding_layers=False, **options)
    settings = {
        name: getattr(model.config, name)
        for name in ("sarcasm_share", "threshold", "error_rate")
        if hasattr(model.config, name)
    }
    write_json(
        folder / ADAPTER_SETTINGS, {"adapter_format_version": 1, "id2label": dict(enumerate(LABEL_NAMES)), **settings}
    )
