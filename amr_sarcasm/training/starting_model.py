"""The model and tokenizer that a run starts from."""

from collections.abc import Iterable

import numpy as np
import torch

from modeling_amr import AMRConfig, AMRForSequenceClassification, AMRTokenizer
from tokenization.pair_encoding import MARKERS
from tokenization.splitting import CAPITALS, LINK, PAD, PIECE_PREFIX, UNK, build_backend
from tokenization.vectors import find_vectors, is_vector_file
from tokenization.vocabulary import (
    choose_vocabulary,
    count_words,
    frequent_words,
    is_publishable,
    split_words,
    with_words,
)

from ..checkpoints import find_model, load_checkpoint
from ..console import say
from ..scoring.probabilities import logit
from .calibration import rescale_log_odds
from .settings import RECIPES, VARIANTS, Settings

_NEW_WORD_TEXTS = 3  # a word joins a trained model's vocabulary from this many texts
_MAX_NEW_WORDS = 5000

Start = tuple[AMRForSequenceClassification, AMRTokenizer]


def _limits(settings: Settings) -> dict[str, int]:
    names = ("max_comment_length", "max_response_length")
    return {name: getattr(settings, name) for name in names if getattr(settings, name) is not None}


def new_model(settings: Settings, texts: Iterable[str], share: float) -> Start:
    recipe = RECIPES[settings.recipe]
    splitter = build_backend([PAD, UNK], recipe.lower_case)
    counts = count_words(splitter, texts)
    reserved = [*MARKERS, LINK] if settings.augment else []
    words = choose_vocabulary(counts, settings.vocab_size, settings.word_pieces, reserved)

    size = settings.embedding_size or (None if is_vector_file(settings.vectors) else recipe.embedding_size)
    vectors = find_vectors(settings.vectors, words, size, settings.extra_words)
    if settings.vectors != "random":
        _report_coverage(settings.vectors, words, vectors, counts)
    # A file's word is of use only if the tokenizer can give it.
    known = set(words)
    words += [
        word for word in vectors if word not in known and is_publishable(word) and split_words(splitter, word) == [word]
    ]

    tokenizer = AMRTokenizer(
        tokenizer_object=build_backend(words, recipe.lower_case),
        comment_keeps=recipe.comment_keeps,
        **_limits(settings),
    )
    config = AMRConfig(
        vocab_size=len(words),
        embedding_size=size or len(next(iter(vectors.values()))),
        hidden_size=settings.hidden_size,
        dropout=settings.dropout,
        sarcasm_share=share,
        **VARIANTS[settings.variant],
    )
    model = AMRForSequenceClassification(config)
    found = [index for index, word in enumerate(words) if word in vectors]
    if found:
        model.get_input_embeddings().weight.data[found] = torch.tensor(
            np.stack([vectors[words[index]] for index in found])
        )
    rescale_log_odds(model, 1.0, logit(share))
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


def trained_model(settings: Settings, texts: Iterable[str], share: float) -> Start:
    """`settings.model`, with the data's frequent new words and its share of sarcasm."""
    model, old = load_checkpoint(find_model(settings.model))
    known = old.get_vocab()
    counts = count_words(old.backend_tokenizer, texts)
    new_words = [word for word in frequent_words(counts, _NEW_WORD_TEXTS) if word not in known][:_MAX_NEW_WORDS]
    say(f"{len(new_words):,} new words join the vocabulary.")
    tokenizer = AMRTokenizer(
        tokenizer_object=with_words(old.backend_tokenizer, new_words), **vars(old.limits) | _limits(settings)
    )
    table = model.resize_token_embeddings(len(tokenizer), mean_resizing=False).weight.data
    for word in new_words:  # each starts as what the model read in its place
        pieces = [token.id for token in old.backend_tokenizer.model.tokenize(word)]
        table[tokenizer.convert_tokens_to_ids(word)] = table[pieces].mean(0)

    rescale_log_odds(model, 1.0, logit(share) - logit(model.config.sarcasm_share))
    model.config.update({"sarcasm_share": share, "threshold": 0.5, "dropout": settings.dropout})
    return model, tokenizer
