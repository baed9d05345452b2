"""The model and tokenizer that a run starts from."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from modeling_amr import AMRConfig, AMRForSequenceClassification, AMRTokenizer
from tokenization.legibility import Legibility
from tokenization.pair_encoding import MARKER, encode_texts, split_words
from tokenization.splitting import CAPITALS, PAD, PIECE_PREFIX, UNK, build_backend
from tokenization.tidying import LINK
from tokenization.vectors import EMOJI, find_vectors, is_hub_model, is_vector_file, whole_words
from tokenization.vocabulary import (
    choose_vocabulary,
    count_words,
    frequent_words,
    is_publishable,
    with_words,
)

from ..checkpoints import find_model, kind_of, label_names, load_checkpoint, load_classifier
from ..console import say
from ..pairs import names_sarcasm
from ..publishing import own_words_of, say_own_words, shipped_words
from ..scoring.probabilities import logit
from .adapters import new_adapter, save_adapter
from .calibration import rescale_log_odds
from .settings import RECIPES, VARIANTS, Settings

_NEW_WORD_TEXTS = 3  # a word joins a trained model's vocabulary from this many texts
_MAX_NEW_WORDS = 5000
_COMMON_WORDS, _LEGIBLE_SHARE = 5000, 0.98

Start = tuple[Any, AMRTokenizer]


def starting_model(settings: Settings, texts: Iterable[str], share: float, responses: Sequence[str]) -> Start:
    """Set to assume `share` of sarcasm. `responses` are those of the first corpus."""
    if not settings.model:
        model, tokenizer = _new_model(settings, texts)
    elif settings.recipe != "adapter":
        model, tokenizer = _trained_model(settings, texts)
    elif kind_of(folder := find_model(settings.model)) == "adapter":
        model, tokenizer = load_classifier(folder, trainable=True)
    else:
        base = str(folder.resolve()) if Path(settings.model).exists() else settings.model
        model, tokenizer = new_adapter(base, _limits(settings))
        if is_trained(settings.model) and names_sarcasm(label_names(folder)[0]):
            rescale_log_odds(model, -1.0, 0.0)  # its labels are the other way round
    if settings.recipe != "adapter":
        _set_legibility(tokenizer, responses)
        say_own_words(tokenizer.init_kwargs.get("own_words", []), most=200)
    rescale_log_odds(model, 1.0, logit(share) - logit(getattr(model.config, "sarcasm_share", 0.5)))
    model.config.update({"sarcasm_share": share, "threshold": 0.5})
    return model, tokenizer


def save_model(model: Any, tokenizer: AMRTokenizer, folder: Path, dtype: str = "float32") -> None:
    # A half state dict from a float32 model is stored in halves and still loads as float32.
    weights = {name: weight.to(getattr(torch, dtype)) for name, weight in model.state_dict().items()}
    if isinstance(model, AMRForSequenceClassification):
        model.save_pretrained(folder, state_dict=weights)
    else:
        save_adapter(model, folder, state_dict=weights)
    tokenizer.save_pretrained(folder)
    for path in folder.glob("*.safetensors"):  # the library writes them for their owner's eyes only
        shutil.copymode(folder / "tokenizer.json", path)


def is_trained(name: str | None) -> bool:
    """Whether a starting model already detects sarcasm, so that a run can be held against it."""
    if not name:
        return False
    folder = find_model(name)
    names = label_names(folder)  # with another number of labels, it gets a new head
    return kind_of(folder) == "checkpoint" or (len(names) == 2 and sum(map(names_sarcasm, names)) == 1)


def _set_legibility(tokenizer: AMRTokenizer, responses: Sequence[str]) -> None:
    """Withhold verdicts on foreign text only if the model's own training text does not look foreign to it."""
    legibility = Legibility(tokenizer.backend_tokenizer, _COMMON_WORDS)
    sample = [text[:1000] for text in responses[:: 1 + len(responses) // 5000]]
    ids = (encoding.ids for encoding in encode_texts(tokenizer.backend_tokenizer, sample))
    passes = np.mean(list(map(legibility.can_read, sample, ids, strict=True))) >= _LEGIBLE_SHARE
    tokenizer.init_kwargs["common_words"] = _COMMON_WORDS if passes and len(tokenizer) > _COMMON_WORDS else None


def _limits(settings: Settings) -> dict[str, int]:
    names = ("max_comment_length", "max_response_length")
    return {name: getattr(settings, name) for name in names if getattr(settings, name) is not None}


def _admitted(words: list[str], public: set[str], settings: Settings) -> tuple[list[str], list[str]]:
    """The words that may be saved, and those of them that nobody else has published."""
    own = [word for word in words if word not in public]
    if own and not settings.own_words:
        say(f"{len(own):,} words found only in your rows stay out of the vocabulary. --own_words lets them in.")
    return (words, own) if settings.own_words else ([word for word in words if word in public], [])


def _new_model(settings: Settings, texts: Iterable[str]) -> Start:
    recipe = RECIPES[settings.recipe]
    splitter = build_backend([PAD, UNK], recipe.lower_case)
    counts = count_words(splitter, texts)
    reserved = [MARKER, LINK] if settings.augment else []
    words = choose_vocabulary(counts, settings.vocab_size, settings.word_pieces, reserved)

    size = settings.embedding_size or (None if is_vector_file(settings.vectors) else recipe.embedding_size)
    emoji = sorted(set(EMOJI) - set(words)) if is_hub_model(settings.vectors) else []
    vectors = find_vectors(settings.vectors, words + emoji, size, settings.extra_words, settings.sentence_vectors)
    public = {PAD, UNK, CAPITALS, *reserved, *EMOJI, *shipped_words()}
    public |= whole_words(settings.vectors, words) if is_hub_model(settings.vectors) else vectors.keys()
    words, own_words = _admitted(words, public, settings)
    known = set(words)
    if settings.vectors != "random":
        _report_coverage(settings.vectors, words, vectors, counts)
    # A file's word is of use only if the tokenizer can give it.
    words += [
        word
        for word in vectors
        if word not in known and word in public and is_publishable(word) and split_words(splitter, word) == [word]
    ]

    tokenizer = AMRTokenizer(
        tokenizer_object=build_backend(words, recipe.lower_case),
        comment_keeps=recipe.comment_keeps,
        own_words=own_words,
        **{"max_response_length": recipe.max_response_length} | _limits(settings),
    )
    config = AMRConfig(
        vocab_size=len(words),
        embedding_size=size or len(next(iter(vectors.values()))),
        hidden_size=settings.hidden_size,
        dropout=settings.dropout,
        **VARIANTS[settings.variant],
    )
    model = AMRForSequenceClassification(config)
    found = [index for index, word in enumerate(words) if word in vectors]
    if found:
        model.get_input_embeddings().weight.data[found] = torch.tensor(
            np.stack([vectors[words[index]] for index in found])
        )
    return model, tokenizer


def _report_coverage(
    source: str, vocabulary: list[str], vectors: dict[str, np.ndarray], counts: dict[str, int]
) -> None:
    if not vectors:
        raise ValueError(f"Expected {source} to know some of the training words, found none. Try --vectors random.")
    words = [word for word in vocabulary if word not in (PAD, UNK, CAPITALS) and not word.startswith(PIECE_PREFIX)]
    found = [word for word in words if word in vectors]
    of_text = sum(counts.get(word, 0) for word in found) / max(1, sum(counts.values()) - counts.get(CAPITALS, 0))
    say(f"Vectors cover {len(found):,} of {len(words):,} vocabulary words, and {of_text:.1%} of the training text.")


def _trained_model(settings: Settings, texts: Iterable[str]) -> Start:
    """`settings.model`, with the data's frequent new words."""
    model, old = load_checkpoint(find_model(settings.model))
    known = old.get_vocab()
    counts = count_words(old.backend_tokenizer, texts)
    new_words = [word for word in frequent_words(counts, _NEW_WORD_TEXTS) if word not in known][:_MAX_NEW_WORDS]
    new_words, own_words = _admitted(new_words, shipped_words(), settings)
    say(f"{len(new_words):,} new words join the vocabulary.")
    tokenizer = AMRTokenizer(
        tokenizer_object=with_words(old.backend_tokenizer, new_words),
        own_words=own_words_of(old) + own_words,
        **vars(old.limits) | _limits(settings),
    )
    table = model.resize_token_embeddings(len(tokenizer), mean_resizing=False).weight.data
    for word in new_words:  # each starts as what the model read in its place
        pieces = [token.id for token in old.backend_tokenizer.model.tokenize(word)]
        table[tokenizer.convert_tokens_to_ids(word)] = table[pieces].mean(0)
    model.config.dropout = settings.dropout
    return model, tokenizer
