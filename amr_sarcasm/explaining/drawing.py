"""The paper's two heatmaps, side by side, as SVG, PDF or PNG."""

import io
import textwrap
import warnings
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from ..console import printable
from ..saving import SIGNATURE
from .record import Record

_UNKNOWN_MARK = "°"
_LONGEST_LABEL = 18
_LINE = 0.24  # inches, as are all lengths here
# Words stay text in the file, and "$" starts no formula.
_STYLE: Any = {"svg.fonttype": "none", "pdf.fonttype": 42, "text.parse_math": False, "text.usetex": False}


def _labels(words: list[str], unknown: list[bool]) -> list[str]:
    words = [printable(" ".join(word.split())) for word in words]
    short = (word if len(word) <= _LONGEST_LABEL else word[: _LONGEST_LABEL - 1] + "…" for word in words)
    return [word + _UNKNOWN_MARK * flag for word, flag in zip(short, unknown, strict=True)]


def _figure(record: Record) -> Figure:
    found = record.maps
    rows, columns = (
        _labels(found.comment_tokens, found.comment_unknown),
        _labels(found.response_tokens, found.response_unknown),
    )
    notes = list(found.notes)
    if any(found.comment_unknown + found.response_unknown):
        notes.append(f"{_UNKNOWN_MARK} marks a word outside the vocabulary.")
    if record.comment_cut or record.response_cut:
        notes.append("Text past the length limit was not read, and is left out.")
    maps = {"Attention": (found.attention, "Blues"), "Saliency": (found.saliency, "Oranges")} if found.attention else {}
    if not maps:
        notes = [*textwrap.wrap("Response: " + " ".join(columns), 85), *notes]

    cell, font_size = (0.26, 10) if max(len(rows), len(columns)) <= 30 else (0.125, 7)
    left, below = (0.35 + font_size / 115 * max(map(len, words), default=0) for words in (rows, columns))
    map_width, map_height = cell * len(columns), cell * len(rows)
    panel = left + max(map_width, 1.0) + 0.25
    bottom = _LINE * len(notes) + 0.15
    width = max(7.0, len(maps) * panel + 0.1)
    height = bottom + 0.85 + (below + map_height + 0.35 if maps else 0)
    figure = Figure((width, height))

    def write(x: float, y: float, text: str, **style: Any) -> None:
        figure.text(x / width, y / height, text, **style)

    verdict = "No verdict" if record.probability is None else f"Probability of sarcasm: {record.probability:.2f}"
    shares = f"Log-odds: {record.utterance:+.2f} utterance branch, {record.conversation:+.2f} conversation branch"
    write(0.15, height - 0.35, verdict, size=13, weight="bold")
    write(0.15, height - 0.62, shares, size=10)
    for line, note in enumerate(notes, start=1):
        write(0.15, bottom - _LINE * line, note, size=9, color="0.3")
    for index, (title, (values, colours)) in enumerate(maps.items()):
        x, y = index * panel + left, bottom + below
        axes = figure.add_axes((x / width, y / height, map_width / width, map_height / height), xticks=[], yticks=[])
        axes.imshow(values, cmap=colours, vmin=0, vmax=1, aspect="auto", interpolation="none")
        write(x, y + map_height + 0.1, f"{title} (0 to 1)", size=11)
        write(x - left + 0.1, y + map_height / 2, "comment", size=8, color="0.45", rotation=90, va="center")
        write(x + map_width / 2, bottom + 0.05, "response", size=8, color="0.45", ha="center")
        # Plain text is several times quicker to draw than hundreds of ticks.
        for row, word in enumerate(rows):
            write(x - 0.05, y + map_height - (row + 0.5) * cell, word, size=font_size, ha="right", va="center")
        for column, word in enumerate(columns):
            write(
                x + (column + 0.5) * cell,
                y - 0.05,
                word,
                size=font_size,
                ha="right",
                va="center",
                rotation=90,
                rotation_mode="anchor",
            )
    return figure


def draw(record: Record, kind: str) -> bytes:
    content = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        if kind == "svg":  # the viewer's fonts draw what matplotlib's lack
            warnings.filterwarnings("ignore", "Glyph")
        _figure(record).savefig(content, format=kind, dpi=130, metadata={"Creator": f"{SIGNATURE} maps"})
    return content.getvalue()
