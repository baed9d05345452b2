"""A scored file at a glance, as HTML. Every cell is escaped."""

import html
from collections.abc import Iterable, Sequence

import numpy as np

from ..explaining import view
from ..scoring.scorer import Scorer

_SHOWN_GROUPS = 30
_STYLE = """<style>
.amr table{width:100%;border-collapse:collapse;margin:.3em 0 1em}.amr table,.amr tr{border:0!important}
.amr td,.amr th{padding:.15em .4em!important;text-align:left;vertical-align:top}
.amr td,.amr th{border:0!important;border-bottom:1px solid #8884!important}
.amr th,.amr .figure{overflow-wrap:normal}.amr .figure{white-space:nowrap;width:1%}
.amr .bar{height:1.1em;margin-top:.25em;background:#f06e14}
</style>"""


class _Figure(str):
    """A cell that does not wrap."""


def _cell(value: str | float) -> str:
    """A number is the length of a bar, from 0 to 1."""
    if isinstance(value, str):
        kind = "figure" if isinstance(value, _Figure) else ""
        return f'<td class="{kind}" dir="auto">{html.escape(view.shortened(value, 300))}</td>'
    return f'<td style="min-width:25%"><div class="bar" style="width:{value:.1%}"></div></td>'


def _table(title: str, header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> str:
    head = "".join(f"<th>{html.escape(name)}</th>" for name in header)
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows)
    return f"<h3>{html.escape(title)}</h3><table><tr>{head}</tr>{body}</table>"


def _framed(*parts: str) -> str:
    return f'{view.STYLE}{_STYLE}<div class="amr">{"".join(parts)}</div>'


def summary(
    closing_line: str, probabilities: list[float | None], top: list[tuple[float, str, str]], scorer: Scorer
) -> str:
    counts: list[int] = np.histogram([each for each in probabilities if each is not None], 10, (0, 1))[0].tolist()
    spread = (
        (_Figure(f"{10 * at} to {10 * at + 10}%"), _Figure(f"{count:,}"), count / max(1, *counts))
        for at, count in enumerate(counts)
    )
    rows = ([_Figure(view.percent(probability)), text, why] for probability, text, why in top)
    caveat = (
        f"{view.how_often_wrong(scorer.config.get('error_rate'))} Where sarcasm is rare, many flags are false alarms."
    )
    return _framed(
        f'<p class="verdict">{html.escape(closing_line)}</p><p class="small">{caveat}</p>',
        _table("The spread of the scores", ["Chance of sarcasm", "Rows", ""], spread),
        _table("The most sarcastic rows", ["Chance", "Text", "Because of"], rows) if top else "",
    )


def groups(name: str, flags: dict[str, list[bool]]) -> str:
    largest = sorted(flags.items(), key=lambda group: -len(group[1]))[:_SHOWN_GROUPS]
    shares = sorted(((float(np.mean(each)), value, len(each)) for value, each in largest), reverse=True)
    title = (
        f"The {_SHOWN_GROUPS} largest of {len(flags):,} groups" if len(flags) > _SHOWN_GROUPS else "Flagged, by group"
    )
    rows = ((value, _Figure(f"{count:,}"), _Figure(f"{share:.0%}"), share) for share, value, count in shares)
    return _framed(_table(title, [name, "Judged", "Flagged", ""], rows))
