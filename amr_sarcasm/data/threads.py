"""Build each row's context from ids and parent ids, with an index on disk."""

import re
import sqlite3
from collections.abc import Iterable
from typing import Any, NamedTuple

from tokenization.pair_encoding import whole_characters, without_middle

from ..pairs import as_text

# The model reads 200 words of context. These bounds keep an endless chain from costing quadratic time.
MAX_ANCESTORS = 50
MAX_CONTEXT_LENGTH = 20_000

POST, REPLY, UNKNOWN = "t3", "t1", ""
_ID = re.compile(r"(?:(t[13])_)?(.*?)(?:(?<=\d)\.0)?", re.DOTALL)  # pandas writes id 7 as 7.0 beside a gap
_ROUNDED = re.compile(r"\d([.,]\d+)?[eE]\+\d+|\d{16,}\.0")
LOST_DIGITS = "has lost digits, as in a spreadsheet or a column of floats; export the ids again, as text"


def look_rounded(ids: Iterable[Any]) -> bool:
    """A spreadsheet keeps 15 digits, and may write zeros for the rest."""
    tails = "".join(text[15:] for text in set(map(str, ids)) if text.isdigit())
    return len(tails) >= 6 and not tails.strip("0")


class Key(NamedTuple):
    """Reddit numbers posts and replies separately, so an id means something only with its kind."""

    id: str
    kind: str

    @classmethod
    def parse(cls, value: Any) -> Key:
        if _ROUNDED.fullmatch(str(value).strip()):
            raise ValueError(f"the id {value!r} {LOST_DIGITS}")
        kind, identifier = _ID.fullmatch(as_text(value).strip()).groups(UNKNOWN)  # type: ignore[union-attr]
        return cls(whole_characters(identifier), kind)


def own_key(identifier: Any, parent: Key, has_title: bool) -> Key:
    key = Key.parse(identifier)
    implied = REPLY if parent.kind else POST if has_title and not parent.id else UNKNOWN
    return Key(key.id, key.kind or implied)


class ThreadIndex:
    """Of rows that share an id, the first with any text is the one that others reply to."""

    def __init__(self, entries: Iterable[tuple[Key, Key, str]]) -> None:
        self.database = sqlite3.connect("")  # a temporary file, removed on closing
        self.database.executescript(
            """
            PRAGMA journal_mode = OFF;
            PRAGMA cache_size = -100000;
            CREATE TABLE turns (id TEXT, kind TEXT, parent TEXT, parent_kind TEXT, text BLOB);
            """
        )
        rows = (
            (*key, *parent, without_middle(text, MAX_CONTEXT_LENGTH).encode(errors="surrogatepass"))
            for key, parent, text in entries
        )
        try:
            self.database.executemany("INSERT INTO turns VALUES (?, ?, ?, ?, ?)", rows)
            self.database.execute("CREATE INDEX by_id ON turns (id, length(text) = 0)")
        except sqlite3.OperationalError as error:
            raise OSError(f"Could not index the threads ({error}). Set TMPDIR to a folder with more room.") from error

    def close(self) -> None:
        self.database.close()

    def summary(self) -> str:
        replies, found = self.database.execute(
            """
            SELECT count(*), total(EXISTS (SELECT 1 FROM turns AS p WHERE p.id = r.parent
                                           AND (r.parent_kind = '' OR p.kind IN (r.parent_kind, ''))))
            FROM turns AS r WHERE r.parent != ''
            """
        ).fetchone()
        (repeats,) = self.database.execute(
            "SELECT total(n - 1) FROM (SELECT count(*) AS n FROM turns WHERE id != '' GROUP BY id, kind)"
        ).fetchone()
        share = f" ({found / replies:.1%})" if replies else ""
        return f"Found the parents of {found:,.0f} of {replies:,} replies{share}; {repeats:,.0f} rows repeat an id."

    def context(self, key: Key, parent: Key) -> str:
        """The ancestors' texts, oldest first. A cycle ends where it meets itself."""
        texts: list[bytes] = []
        seen, length = {key}, 0
        while parent.id and len(texts) < MAX_ANCESTORS and length < MAX_CONTEXT_LENGTH:
            found = self.database.execute(
                "SELECT kind, parent, parent_kind, text FROM turns WHERE id = ?1 AND (?2 = '' OR kind IN (?2, '')) "
                "ORDER BY length(text) = 0, rowid LIMIT 1",
                parent,
            ).fetchone()
            if found is None or (ancestor := Key(parent.id, found[0])) in seen:
                break
            seen.add(ancestor)
            texts.append(found[3])
            length += len(found[3])
            parent = Key(found[1], found[2])
        return b"\n".join(filter(None, reversed(texts))).decode(errors="surrogatepass")
