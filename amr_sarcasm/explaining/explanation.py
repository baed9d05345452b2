"""Why the model gave one pair its score."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, fields
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tokenization.pair_encoding import read_sides, whole_characters

from ..checkpoints import find_model, load_checkpoint, stamp
from ..pairs import as_pairs, is_blank
from ..scoring.amr_backend import AmrBackend
from ..scoring.runtimes import TorchRuntime
from ..scoring.scorer import Scorer
from ..scoring.verdicts import Rule, Scores
from . import view
from .effects import SIDES, Pair, Word, find_words, measure_effects
from .record import Maps, Record
from .tokens import Words, typed_words

MAX_CHARACTERS = 40_000  # of each text; Reddit's longest post
_KEYS = (
    "prediction",
    "probability",
    "probability_without_comment",
    "words",
    "utterance",
    "conversation",
    "comment_cut",
    "response_cut",
)


class Explanation(Record):
    """Prints, shows inline in a notebook, and saves. Every key of `to_dict` is also an attribute."""

    def __getattr__(self, name: str) -> Any:
        if name not in (each.name for each in fields(Maps)):
            raise AttributeError(f"An Explanation has no attribute {name!r}")
        return getattr(self.maps, name)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"maps": self.maps, "find_maps": None}

    def to_dict(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in _KEYS} | asdict(self.maps)

    def save(self, path: str | Path) -> None:
        """Write the page as .html, or the paper's maps as .svg, .pdf or .png."""
        view.save(self, Path(path))

    def _repr_html_(self) -> str:
        return view.as_html(self)

    def __str__(self) -> str:
        return view.as_text(self)


@lru_cache(2)
def _scorer(folder: Path, prior: float | None, threshold: float | None, _stamp: Any) -> Scorer:
    return Scorer(folder, prior, threshold, "cpu")


@lru_cache(1)
def _torch_model(folder: Path, _stamp: Any) -> Any:
    return load_checkpoint(folder)[0]


def explain(
    comment: str | None,
    response: str,
    model: Any = None,
    tokenizer: Any = None,
    *,
    prior: float | None = None,
    threshold: float | None = None,
) -> Explanation:
    """`model` is a folder or hub name, a `Scorer`, or a loaded AMR with its `tokenizer`; or the shipped one."""
    ((comment, response),) = as_pairs([comment], [response])
    pair = whole_characters(comment), whole_characters(response)
    if is_blank(response):
        raise ValueError("Expected a response to explain, found no words.")
    if (length := max(map(len, pair))) > MAX_CHARACTERS:
        raise ValueError(f"Expected texts of up to {MAX_CHARACTERS:,} characters, found {length:,}. Shorten it.")
    if model is None or isinstance(model, (str, Path)):
        folder = find_model(model).absolute()
        model = _scorer(folder, prior, threshold, stamp(folder))
    elif isinstance(model, Scorer) and (prior, threshold) != (None, None):
        raise ValueError("A Scorer has its own prior and threshold. Give them to it, not to explain.")
    if isinstance(model, Scorer):
        has_gradients = model.kind == "checkpoint" and find_spec("torch") and find_spec("transformers")
        load = (lambda: _torch_model(model.folder, stamp(model.folder))) if has_gradients else None
        return _explained(pair, model.scores, model.rule, model.config, model.backend, load)

    if tokenizer is None:
        raise ValueError("Expected the tokenizer beside a loaded model: explain(comment, response, model, tokenizer).")
    from .maps import evaluating

    config, settings = model.config.to_dict(), tokenizer.init_kwargs | asdict(tokenizer.limits)
    backend = AmrBackend(tokenizer.backend_tokenizer, settings, config["pad_token_id"], TorchRuntime(model))
    rule = Rule.of(config, (config["id2label"][0], config["id2label"][1]), prior, threshold)
    with evaluating(model):
        found = _explained(pair, lambda pairs: _scores(backend, pairs), rule, config, backend, lambda: model)
    found.maps = found.find_maps()  # now, since a loaded model may be trained further
    return found


def _scores(backend: AmrBackend, pairs: list[Pair]) -> Scores:
    return Scores.joined([backend.scores(*zip(*pairs, strict=True))] if pairs else [])


def _explained(
    pair: Pair,
    score: Callable[[list[Pair]], Scores],
    rule: Rule,
    config: Mapping[str, Any],
    backend: Any,
    load: Callable[[], Any] | None,
) -> Explanation:
    scores = score([pair, ("", pair[1])])
    verdict, alone = rule.verdicts(scores)
    words, sides, unread = find_words(pair), [Words(), Words()], []
    if backend.limits:  # someone else's classifier does not tell what it reads
        (read,) = read_sides(backend.pieces, backend.limits, pair[:1], pair[1:])
        sides = list(map(typed_words, pair, read, strict=True))
        unread = [word for word in words if not sides[SIDES.index(word["side"])].covers(word["start"], word["end"])]
    if scores.judged[0]:
        skipped = set(map(id, unread))
        _measure(score, pair, sides, [word for word in words if id(word) not in skipped])
    return Explanation(
        *pair,
        **verdict,
        probability_without_comment=alone["probability"],
        threshold=rule.threshold,
        error_rate=config.get("error_rate"),
        utterance=float(scores.branches[0, 0] + rule.shift),
        conversation=float(scores.branches[0, 1]),
        words=words,
        unread=unread,
        comment_cut=sides[0].cut,
        response_cut=sides[1].cut,
        find_maps=lambda: _maps(config, load, *sides),
    )


def _measure(score: Callable[[list[Pair]], Scores], pair: Pair, sides: list[Words], words: list[Word]) -> None:
    """The trials leave out what was cut, which would otherwise slip in as each word goes."""
    starts = {name: side.start for name, side in zip(SIDES, sides, strict=True)}
    moved: list[Word] = [
        {**word, "start": max(0, word["start"] - starts[word["side"]]), "end": word["end"] - starts[word["side"]]}
        for word in words
    ]
    measure_effects(score, [((pair[0][sides[0].start : sides[0].end], pair[1][sides[1].start : sides[1].end]), moved)])
    for word, measured in zip(words, moved, strict=True):
        word["effect"] = measured["effect"]


def _maps(config: Mapping[str, Any], load: Callable[[], Any] | None, comment: Words, response: Words) -> Maps:
    if config.get("model_type") != "amr":
        return Maps(notes=["This model is not an AMR, so there are no heatmaps."])
    maps = Maps(comment.typed, response.typed, [], [], comment.unknown, response.unknown)
    if not config.get("use_utterance_branch", True):
        maps.notes.append("This variant has no utterance branch.")
    if not config.get("use_conversation_branch", True):
        maps.notes.append("This variant has no conversation branch: it ignores the comment, and has no heatmaps.")
    elif not config.get("use_attention", True):
        maps.notes.append("This variant has no attention, so there are no heatmaps.")
    elif not (comment.typed and response.typed):
        maps.notes.append("There is no comment to attend to, so there are no heatmaps.")
    elif load is None:
        maps.notes.append("The heatmaps need a checkpoint, not an export, and torch and transformers installed.")
    else:
        from .maps import with_heat

        return with_heat(maps, load(), comment, response)
    return maps
