"""Starting word vectors, from a GloVe file or release or from a hub model's input embeddings."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from transformers import AutoModel, AutoTokenizer, logging

from .glove import RELEASES, REPOSITORY, read_vectors
from .sentence_encoder import embed
from .splitting import PAD, PIECE_PREFIX, UNK

_FILE_SUFFIXES = (".txt", ".vec", ".zip", ".gz")
_SPREAD = 0.4  # standard deviation of a hub model's reduced vectors: about GloVe's
_EMOJI_BLOCKS = ((0x2600, 0x27C0), (0x1F300, 0x1F650), (0x1F680, 0x1F700), (0x1F900, 0x1FB00))
EMOJI = [chr(code) for block in _EMOJI_BLOCKS for code in range(*block) if unicodedata.category(chr(code)) == "So"]


def is_hub_model(source: str) -> bool:
    return source != "random" and not is_vector_file(source)


def whole_words(name: str, words: Sequence[str]) -> set[str]:
    """Those of `words` that a hub model's own vocabulary holds in one piece."""
    tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    return {word for word in words if any(len(pieces) == 1 for pieces in _fewest_pieces(tokenizer, word))}


def is_vector_file(source: str) -> bool:
    return Path(source).is_file() or source.startswith("glove.") or source.lower().endswith(_FILE_SUFFIXES)


def find_vectors(
    source: str, words: Sequence[str], size: int | None, first: int = 0, encoder: str | None = None
) -> dict[str, np.ndarray]:
    """A vector for each of `words` that `source` knows, and for the `first` words of a file.

    `size` is checked against a file; a hub model's vectors are reduced to it, with a sentence `encoder`'s beside them.
    """
    words = [word for word in words if word not in (PAD, UNK)]
    if first and not is_vector_file(source):
        raise ValueError(f"Extra words come from a file of vectors, found {source!r}. Pass a GloVe file or release.")
    if encoder and not is_hub_model(source):
        raise ValueError(f"Sentence vectors join those of a hub model, found {source!r}. Leave out either.")
    if source == "random":
        return {}
    if Path(source).is_file():
        return read_vectors(Path(source), words, size, first)
    if source in RELEASES:
        return _from_release(source, words, size, first)
    if is_vector_file(source):
        raise FileNotFoundError(f"Found no file {source}. The GloVe releases are {', '.join(RELEASES)}.")
    return _from_model(source, words, size, encoder)


def _from_release(name: str, words: Sequence[str], size: int | None, first: int) -> dict[str, np.ndarray]:
    named_size = int(name.rsplit(".", 1)[1].removesuffix("d"))
    if size not in (None, named_size):
        raise ValueError(f"Expected vectors of size {size}, but {name} has {named_size}. Leave out --embedding_size.")
    try:
        archive = hf_hub_download(REPOSITORY, RELEASES[name])
    except OSError as error:
        raise OSError(
            f"Could not download {RELEASES[name]} from the hub repository {REPOSITORY}. "
            "Fetch it another way and pass its path to --vectors."
        ) from error
    return read_vectors(Path(archive), words, named_size, first)


def _from_model(name: str, words: Sequence[str], size: int | None, encoder: str | None) -> dict[str, np.ndarray]:
    """Sum each word's pieces, and keep the leading principal components."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # the report of unused heads does not concern the embeddings
    try:
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        model = AutoModel.from_pretrained(name, trust_remote_code=False)
    except OSError as error:
        raise OSError(
            f"Expected 'random', a GloVe file or release, or a hub model for the vectors, but could not load {name!r}. "
            "Check the name and the connection, or pass --vectors random."
        ) from error
    finally:
        logging.set_verbosity(verbosity)
    table = model.get_input_embeddings().weight.detach().float().numpy()
    size = size or min(300, table.shape[1])
    if size > table.shape[1]:
        raise ValueError(
            f"{name} has vectors of size {table.shape[1]}, under the {size} asked for. Lower --embedding_size."
        )

    names = {each: unicodedata.name(each).lower() for each in EMOJI}  # an emoji's bytes say less than its name
    spellings = {word: _fewest_pieces(tokenizer, names.get(word, word)) for word in words}
    known = {word: pieces for word, pieces in spellings.items() if pieces}
    if len(known) < 2:
        return {}
    table = table - table.mean(axis=0)
    vectors = np.stack([table[pieces].mean(axis=0).sum(axis=0) / len(pieces[0]) ** 0.5 for pieces in known.values()])
    vectors = _standard(vectors)
    if encoder:  # the sum of a rare word's pieces says little of its meaning
        read = embed(encoder, [names.get(word, word).removeprefix(PIECE_PREFIX) for word in known])
        vectors = np.hstack([vectors, _standard(read)])
    _, components = np.linalg.eigh(vectors.T @ vectors)  # ascending
    reduced = vectors @ components[:, -size:]
    return dict(zip(known, reduced * (_SPREAD / reduced.std()), strict=True))


def _standard(vectors: np.ndarray) -> np.ndarray:
    centred = vectors - vectors.mean(axis=0)
    return centred / np.linalg.norm(centred)


def _fewest_pieces(tokenizer: Any, word: str) -> list[list[int]]:
    """The pieces of the word's shortest spellings. A cased model may know "Obama" whole, and not "obama"."""
    if word.startswith((PIECE_PREFIX, "'")):
        forms = [word.removeprefix(PIECE_PREFIX)]
    else:  # the space picks a byte-level tokenizer's word-initial pieces
        forms = [" " + form for form in ((word, word.capitalize(), word.upper()) if word.islower() else (word,))]
    spellings = tokenizer(forms, add_special_tokens=False)["input_ids"]
    spellings = [pieces for pieces in spellings if pieces and tokenizer.unk_token_id not in pieces]
    return [pieces for pieces in spellings if len(pieces) == min(map(len, spellings))][:2]
