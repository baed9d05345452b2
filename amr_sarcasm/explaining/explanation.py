"""Why the model gave one pair its score."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from modeling_amr import AMRForSequenceClassification, AMRTokenizer
from tokenization.pair_encoding import encode_texts, whole_characters

from ..checkpoints import find_model, load_checkpoint
from ..scoring.probabilities import sigmoid
from .words import Words, typed_words


@dataclass
class Explanation:
    """`attention` and `saliency` are comment words × response words, from 0 to 1; empty if there is none."""

    prediction: str
    probability: float
    utterance: float  # log-odds; with `conversation`, they sum to the logit of `probability`
    conversation: float
    comment_tokens: list[str]
    response_tokens: list[str]
    attention: list[list[float]]
    saliency: list[list[float]]
    comment_unknown: list[bool]
    response_unknown: list[bool]
    comment_cut: str  # text past the length limit, which the model did not read
    response_cut: str
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def save(self, path: str | Path) -> None:
        """Write the drawing as .html, .svg, .pdf or .png."""
        from .drawing import save_drawing

        save_drawing(self, Path(path))

    def _repr_html_(self) -> str:
        from .drawing import as_html

        return as_html(self)

    def __str__(self) -> str:
        from .captions import as_text

        return as_text(self)


def explain(
    comment: str | None,
    response: str,
    model: str | Path | AMRForSequenceClassification | None = None,
    tokenizer: AMRTokenizer | None = None,
) -> Explanation:
    """`model` is a folder or hub name, or a loaded model with its `tokenizer`. By default, the shipped one."""
    if model is None or isinstance(model, (str, Path)):
        model, tokenizer = load_checkpoint(find_model(model))
    if tokenizer is None:
        raise ValueError("Expected the tokenizer beside a loaded model: explain(comment, response, model, tokenizer).")
    texts = [whole_characters(comment or ""), whole_characters(response)]
    encodings = encode_texts(tokenizer.backend_tokenizer, texts)
    if not len(encodings[1]):
        raise ValueError("Expected a response to explain, found no words.")
    rows, columns = map(
        typed_words, texts, encodings, tokenizer.limits.kept(len(encodings[0]), len(encodings[1]), response)
    )

    with _evaluating(model):
        inputs = tokenizer(*texts, return_tensors="pt").to(model.device)
        vectors = model.get_input_embeddings()(inputs["input_ids"]).detach().requires_grad_()  # even if frozen
        reading, _ = model.amr.read_inputs(None, None, inputs["token_type_ids"], vectors)
        branches = [logits[0, 1].float() - logits[0, 0].float() for logits in model.classify(reading)]
        attention = saliency = torch.empty(0)
        if reading.energies is not None and rows.typed:
            (gradient,) = torch.autograd.grad(branches[1], reading.energies)  # leaves every `.grad` alone
            attention = _by_word(reading.energies[0], rows, columns, "amax")
            attention = attention - attention.min()
            saliency = _by_word(gradient[0], rows, columns, "sum").abs()

    utterance, conversation = (branch.item() for branch in branches)
    probability = float(sigmoid(utterance + conversation))
    return Explanation(
        prediction=model.config.id2label[int(probability >= model.config.threshold)],  # type: ignore[index]
        probability=probability,
        utterance=utterance,
        conversation=conversation,
        comment_tokens=rows.typed,
        response_tokens=columns.typed,
        attention=_over_maximum(attention),
        saliency=_over_maximum(saliency),
        comment_unknown=rows.unknown,
        response_unknown=columns.unknown,
        comment_cut=rows.cut,
        response_cut=columns.cut,
        notes=_notes(model.config, has_comment=bool(rows.typed)),
    )


@contextmanager
def _evaluating(model: torch.nn.Module) -> Iterator[None]:
    modes = [(module, module.training) for module in model.modules()]
    model.eval()
    try:
        # cuDNN has no backward pass for an LSTM in evaluation mode.
        with torch.inference_mode(False), torch.enable_grad(), torch.backends.cudnn.flags(enabled=False):
            yield
    finally:
        for module, training in modes:
            module.training = training


def _by_word(by_token: Tensor, rows: Words, columns: Words, reduction: str) -> Tensor:
    cells = torch.tensor(rows.word_of_token)[:, None] * len(columns.typed) + torch.tensor(columns.word_of_token)
    by_word = torch.zeros(len(rows.typed) * len(columns.typed))
    by_word.scatter_reduce_(
        0, cells.flatten(), by_token.detach().float().cpu().flatten(), reduction, include_self=False
    )
    return by_word.view(len(rows.typed), -1)


def _over_maximum(values: Tensor) -> list[list[float]]:
    return (values / values.max() if values.any() else values).tolist()


def _notes(config: Any, has_comment: bool) -> list[str]:
    notes = []
    if not config.use_utterance_branch:
        notes.append("This variant has no utterance branch.")
    if not config.use_conversation_branch:
        notes.append("This variant has no conversation branch: it ignores the comment, and has no heatmaps.")
    elif not config.use_attention:
        notes.append("This variant has no attention, so there are no heatmaps.")
    elif not has_comment:
        notes.append("There is no comment to attend to, so there are no heatmaps.")
    return notes
