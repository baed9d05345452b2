"""An explanation in words: for the terminal, and around the drawing."""

import textwrap

import numpy as np

from .explanation import Explanation

UNKNOWN_MARK = "°"
_STRONGEST = 5


def printable(text: str) -> str:
    """Control characters could drive a terminal or break an SVG."""
    return "".join(character if character.isprintable() else "\ufffd" for character in " ".join(text.split()))


def marked_words(explanation: Explanation) -> tuple[list[str], list[str]]:
    def mark(words: list[str], unknown: list[bool]) -> list[str]:
        return [printable(word) + UNKNOWN_MARK * flag for word, flag in zip(words, unknown, strict=True)]

    return mark(explanation.comment_tokens, explanation.comment_unknown), mark(
        explanation.response_tokens, explanation.response_unknown
    )


def verdict(explanation: Explanation) -> str:
    return f"{printable(explanation.prediction)}: probability of sarcasm {explanation.probability:.2f}"


def shares(explanation: Explanation) -> str:
    alone, together = explanation.utterance, explanation.conversation
    return f"Log-odds: {alone:+.2f} from the response alone, {together:+.2f} from the conversation"


def footnotes(explanation: Explanation) -> list[str]:
    notes = list(explanation.notes)
    if any(explanation.comment_unknown + explanation.response_unknown):
        notes.append(f"{UNKNOWN_MARK} marks a word outside the vocabulary.")
    for side, cut in (("comment", explanation.comment_cut), ("response", explanation.response_cut)):
        if cut:
            start = printable(cut[:50]) + "…" * (len(cut) > 50)
            notes.append(f"Cut off from the {side}, and not read ({len(cut.split()):,} words): {start}")
    return notes


def as_text(explanation: Explanation) -> str:
    rows, columns = marked_words(explanation)
    lines = [verdict(explanation), shares(explanation), ""]
    for name, words in (("Comment: ", rows), ("Response:", columns)):
        lines.append(
            textwrap.fill(" ".join(words) or "(none)", 100, initial_indent=name + " ", subsequent_indent=" " * 10)
        )
    if explanation.saliency:
        saliency = np.array(explanation.saliency)
        strongest = [divmod(int(cell), len(columns)) for cell in np.argsort(-saliency, axis=None)[:_STRONGEST]]
        lines += ["", "Word pairs that the score depends on most", "saliency  attention  comment ~ response"]
        lines += [
            f"{saliency[i, j]:8.2f}  {explanation.attention[i][j]:9.2f}  {rows[i]} ~ {columns[j]}" for i, j in strongest
        ]
    return "\n".join([*lines, "", *footnotes(explanation)]).rstrip()
