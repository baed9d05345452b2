"""What people see of an explanation. The terminal, the notebook, the saved page and the app all show this."""

import html
from bisect import bisect
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..console import printable, require
from ..saving import SIGNATURE, refuse_foreign_file, staged
from ..scoring.probabilities import logit
from .effects import NOTICEABLE, SIDES, Word, drivers
from .record import Record

_UNSURE_WITHIN = 0.4  # log-odds of the cut-off: 40% to 60%, at the usual one
_LEVELS = (NOTICEABLE, 0.4, 1.0)  # the least effect for each depth of shading
_MAPS_COVER = "The paper's attention and saliency maps. They cover one branch's attention, not the whole score."
_PAGE_TITLE = "<title>AMR explanation</title>"
_PAGE = (
    '<!doctype html>\n<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    f'<meta name="color-scheme" content="light dark">{_PAGE_TITLE}\n'
    '<body style="max-width:46rem;margin:1.5rem auto;padding:0 1rem">{}</body></html>\n'
)
# Text keeps the colour of its surroundings, and shading is translucent, so one style suits light and dark.
STYLE = """<style>
.amr{font:16px/1.6 system-ui,sans-serif;overflow-wrap:anywhere;min-width:0;contain:inline-size}
.amr p{margin:.3em 0}
.amr .verdict{font-size:1.3em;font-weight:600;line-height:1.3}
.amr .side{margin-top:1em;font-size:.85em;opacity:.75}
.amr .typed{white-space:pre-wrap;line-height:1.9;padding:.5em .8em;border:1px solid #8886;border-radius:6px}
.amr .small{font-size:.875em;opacity:.85}
.amr .up,.amr .down{border-radius:3px;text-underline-offset:.25em;text-decoration-skip-ink:none}
.amr .up{background:rgba(240,110,20,var(--depth));text-decoration:underline solid var(--line)}
.amr .down{background:rgba(50,130,240,var(--depth));text-decoration:underline dotted var(--line)}
.amr .d1{--depth:.14;--line:1px}.amr .d2{--depth:.32;--line:2px}.amr .d3{--depth:.55;--line:3px;font-weight:700}
.amr .unread{text-decoration:line-through;opacity:.55}
.amr details{margin-top:1em}.amr summary{cursor:pointer}
.amr .maps{overflow:auto;max-height:80vh;background:#fff}.amr .maps svg{max-width:none}
</style>"""
_KEY = (
    '<p class="small"><span class="up d2">Solid line</span>: towards sarcasm. '
    '<span class="down d2">Dotted line</span>: '
    "towards sincerity. The thicker and darker, the more the score moves without that word.</p>"
)


class _Piece(NamedTuple):
    text: str
    level: int = 0  # from -3, strongly sincere, to 3
    is_read: bool = True


def percent(probability: float) -> str:
    """No model is certain."""
    return f"{min(99, max(1, round(100 * probability)))}%"


def shortened(text: str, length: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else text[: length - 1] + "…"


def _quoted(word: Word) -> str:
    return f"“{shortened(word['text'], 30)}”" + " in the comment" * (word["side"] == "comment")


def _level(word: Word) -> int:
    return bisect(_LEVELS, abs(word["effect"])) * (1 if word["effect"] > 0 else -1)


def headline(record: Record) -> str:
    if record.probability is None:
        return "No verdict: the response is deleted, has no words, or is not in a language that this model can read."
    chance = percent(record.probability)
    found, cut_off = (logit(min(max(each, 1e-6), 1 - 1e-6)) for each in (record.probability, record.threshold))
    if abs(found - cut_off) < _UNSURE_WITHIN:
        return f"Unsure: it could be read either way ({chance} chance of sarcasm)."
    if found < cut_off:
        opening = f"{'Probably sincere' if found < 0 else 'Below the cut-off'} ({chance} chance of sarcasm)"
    else:
        opening = f"{'Probably' if found > 0 else 'Possibly'} sarcastic ({chance})"
    named = dict.fromkeys(map(_quoted, drivers(record.words, found > cut_off, 2)))
    return f"{opening}, mostly because of {' and '.join(named)}." if named else f"{opening}; no one word decides it."


def _beside_the_verdict(record: Record) -> Iterator[str]:
    if record.probability is None or record.probability_without_comment is None:
        return
    if record.comment.strip():
        change, alone = (
            record.probability - record.probability_without_comment,
            percent(record.probability_without_comment),
        )
        effect = (
            "changes little" if abs(change) < 0.05 else f"makes sarcasm {'likelier' if change > 0 else 'less likely'}"
        )
        yield f"The comment {effect}: the response alone scores {alone}."
    for side in SIDES:
        if skipped := [word["text"] for word in record.unread if word["side"] == side]:
            why = "past the length limit" if getattr(record, f"{side}_cut") else "quoted lines and handles are skipped"
            count = f"{len(skipped):,} word" + "s" * (len(skipped) > 1)
            yield f"Not read in the {side}, {count} ({why}): “{shortened(' '.join(skipped), 60)}”"
    yield how_often_wrong(record.error_rate)


def how_often_wrong(error_rate: float | None) -> str:
    if error_rate is None:
        return "How often this model is wrong has not been recorded."
    return f"This model is wrong on about {percent(error_rate)} of held-out texts, and may do worse on yours."


def _pieces(record: Record, side: str) -> Iterator[_Piece]:
    """Together, they are the text exactly as typed."""
    text, position = getattr(record, side), 0
    unread = {word["start"] for word in record.unread if word["side"] == side}
    for word in (word for word in record.words if word["side"] == side):
        yield _Piece(text[position : word["start"]])
        yield _Piece(word["text"], _level(word), word["start"] not in unread)
        position = word["end"]
    yield _Piece(text[position:])


def _sides(record: Record) -> list[str]:
    return [side for side in SIDES if getattr(record, side).strip()]


def as_text(record: Record, in_colour: bool = False) -> str:
    def shown(piece: _Piece) -> str:
        style = "2;9" if not piece.is_read else f"{'1;' * (abs(piece.level) > 1)}{'4;31' if piece.level > 0 else '34'}"
        is_styled = in_colour and (piece.level or not piece.is_read)
        return f"\x1b[{style}m{printable(piece.text)}\x1b[0m" if is_styled else printable(piece.text)

    lines = [printable(line) for line in (headline(record), *_beside_the_verdict(record), "")]
    for side in _sides(record):
        lines.append(
            f"{side.capitalize()}:".ljust(10)
            + "".join(map(shown, _pieces(record, side))).replace("\n", "\n" + " " * 10)
        )
    ranked = sorted(record.words, key=lambda word: -abs(word["effect"]))
    for caption, sign, arrow in (("\nTowards sarcasm:  ", 1, "▲"), ("Towards sincerity:", -1, "▼")):
        if strongest := [word for word in ranked if _level(word) * sign > 0][:5]:
            lines.append(
                f"{caption} "
                + printable(", ".join(f"{_quoted(word)} {arrow * abs(_level(word))}" for word in strongest))
            )
    return "\n".join(lines)


def _span(piece: _Piece) -> str:
    text = html.escape(piece.text)
    if not piece.is_read:
        return f'<span class="unread" title="not read">{text}</span>'
    if not piece.level:
        return text
    kind, towards = ("up", "sarcasm") if piece.level > 0 else ("down", "sincerity")
    how = ("slightly", "clearly", "strongly")[abs(piece.level) - 1]
    return f'<span class="{kind} d{abs(piece.level)}" title="{how} towards {towards}">{text}</span>'


def as_html(record: Record) -> str:
    parts = [f'<p class="verdict">{html.escape(headline(record))}</p>']
    parts += [f'<p class="small">{html.escape(line)}</p>' for line in _beside_the_verdict(record)]
    for side in _sides(record):
        typed = "".join(map(_span, _pieces(record, side)))
        parts.append(f'<div class="side">{side.capitalize()}</div><div class="typed" dir="auto">{typed}</div>')
    if record.probability is not None:
        parts.append(_KEY)
        if record.maps.attention:
            svg = _drawn(record, "svg").decode()
            parts.append(
                f'<details><summary class="small">{_MAPS_COVER}</summary>'
                f'<div class="maps">{svg[svg.index("<svg") :]}</div></details>'
            )
    return f'{STYLE}<div class="amr">{"".join(parts)}</div>'


def _drawn(record: Record, kind: str) -> bytes:
    require("matplotlib")
    from .drawing import draw

    return draw(record, kind)


def _is_ours(path: Path) -> bool:
    content = path.read_bytes()
    return _PAGE_TITLE.encode() in content[:300] or f"{SIGNATURE} maps".encode() in content


def save(record: Record, path: Path, as_page: bool = False) -> None:
    kind = "html" if as_page else path.suffix.lower()[1:]
    if kind not in ("html", "htm", "svg", "pdf", "png"):
        raise ValueError(f"Expected a file that ends in .html, .svg, .pdf or .png, found {path}.")
    refuse_foreign_file(path, _is_ours, "an explanation")
    content = _PAGE.format(as_html(record)).encode() if kind.startswith("htm") else _drawn(record, kind)
    with staged(path) as draft:
        draft.write_bytes(content)
