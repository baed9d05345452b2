"""Score whole files: check every row first, then stream them through the model."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from tqdm import tqdm

from .columns import ReadOptions, make_room
from .console import say
from .data.reader import Pair, PairReader, Reject
from .data.tables.records import Row
from .data.tables.table import Table
from .explaining.effects import reasons_for
from .saving import is_ours, refuse_foreign_file, staged
from .scoring.scorer import Scorer
from .writing.survey import ColumnSurvey
from .writing.text import Cells, characters_in, to_json, write_text_rows

_SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx")
_OURS = {"prediction": "string", "probability": "float64", "reasons": "string"}

Watcher = Callable[[Iterator[Cells], int], Iterable[Cells]]


def _progress_bar(rows: Iterator[Cells], total: int) -> Iterable[Cells]:
    return tqdm(rows, total=total, unit=" rows", disable=None)


def score_files(
    sources: Sequence[str],
    output: Path | None,
    options: ReadOptions,
    load_scorer: Callable[[], Scorer],
    rejects: Path | None = None,
    reasons: bool = False,
    watch: Watcher = _progress_bar,
) -> str:
    """Returns the closing line. `watch` passes the scored rows on, and is told how many will come.

    Without `output`, rows go to standard output. Without `rejects`, a broken row is an error.
    """
    _check_targets(sources, output, rejects)
    counts: Counter[str] = Counter()
    with ExitStack() as stack:
        reader = stack.enter_context(PairReader(sources, options, labelled=False))
        survey = _survey(reader, rejects, stack, counts)
        ours = list(_OURS)[: 2 + reasons]
        renamed = make_room(list(survey.types), ours)
        for old, new in renamed.items():
            say(f"The input's column {old!r} comes out as {new!r}.")
        draft = stack.enter_context(staged(output)) if output else None
        scored = stack.enter_context(closing(_scored_rows(reader, load_scorer(), renamed, reasons, counts)))
        names = [renamed.get(name, name) for name in survey.types] + ours
        _write(draft, iter(watch(scored, counts["rows"])), names, reader, survey, counts["rows"])

    stale = rejects or (default_rejects(output) if output else None)
    if stale and not counts["broken"] and is_ours(stale, _holds_rejects):
        stale.unlink()
    return (
        f"{counts['rows']:,} rows: {counts['flagged']:,} flagged as sarcastic; {counts['truncated']:,} truncated. "
        f"No verdict: {counts['empty']:,} empty or deleted, {counts['unreadable']:,} that the model cannot read."
    ) + (f" {counts['broken']:,} more were broken, and are in {rejects}." if counts["broken"] else "")


def default_rejects(output: Path | str) -> Path:
    return Path(f"{output}.rejects.jsonl")


def _holds_rejects(path: Path) -> bool:
    with path.open(encoding="utf-8") as lines:
        return all(isinstance(row, dict) and tuple(row) == Reject._fields for row in map(json.loads, lines))


def _holds_scores(path: Path) -> bool:
    """Whether it is a table that ends in our columns. One to which a user added columns does not."""
    with ExitStack() as cleanup:
        table = Table(path, ReadOptions(response_column="prediction"), cleanup)
        first = next(cleanup.enter_context(closing(iter(table))), None)
    return isinstance(first, Row) and any(list(first.cells)[-count:] == list(_OURS)[:count] for count in (2, 3))


def _check_targets(sources: Sequence[str], output: Path | None, rejects: Path | None) -> None:
    if output and (output.suffix.lower() not in _SUFFIXES or output.is_dir()):
        raise ValueError(f"Expected an output file that ends in {', '.join(_SUFFIXES)}, found {output}.")
    if output and rejects and output.resolve() == rejects.resolve():
        raise ValueError(f"The output and the rejects cannot both go to {output}. Choose another name.")
    for target in filter(None, (output, rejects)):
        for source in (Path("/dev/stdin" if name == "-" else name) for name in sources):
            if target.exists() and source.exists() and target.samefile(source):
                raise ValueError(f"Writing {target} would replace the input. Choose another name.")
    if output:
        refuse_foreign_file(output, _holds_scores, "a table of scores")
    if rejects:
        refuse_foreign_file(rejects, _holds_rejects, "a list of broken rows")


def _survey(reader: PairReader, rejects: Path | None, stack: ExitStack, counts: Counter[str]) -> ColumnSurvey:
    """Also counts the good rows and the broken."""
    survey, file = ColumnSurvey(), None
    for pair in reader.read(with_context=False):
        if isinstance(pair, Pair):
            survey.add(pair.cells)
            counts["rows"] += 1
        elif rejects is None:
            raise pair.error("Fix that row, or pass --on_error skip to set broken rows aside.")
        else:
            if file is None:
                draft = stack.enter_context(staged(rejects))
                file = stack.enter_context(draft.open("w", encoding="utf-8", errors="backslashreplace"))
            file.write(to_json(pair._asdict()) + "\n")
            counts["broken"] += 1
    return survey


def _scored_rows(
    reader: PairReader, scorer: Scorer, renamed: dict[str, str], reasons: bool, counts: Counter[str]
) -> Generator[Cells]:
    pairs = (pair for pair in reader.read() if not isinstance(pair, Reject))
    for chunk, scores in scorer.stream(
        pairs, counts["rows"], lambda pair: len(pair.comment) + characters_in(pair.cells)
    ):
        verdicts = scorer.rule.verdicts(scores)
        counts["flagged"] += sum(verdict["prediction"] == scorer.rule.labels[1] for verdict in verdicts)
        counts.update({name: int(getattr(scores, name).sum()) for name in ("empty", "unreadable", "truncated")})
        why = reasons_for(scorer, chunk, scores) if reasons else None
        for pair, verdict in zip(chunk, verdicts, strict=True):
            cells = {renamed.get(name, name): value for name, value in pair.cells.items()} if renamed else pair.cells
            yield {**cells, **verdict, "reasons": next(why)} if why else {**cells, **verdict}


def _write(
    path: Path | None, rows: Iterator[Cells], names: list[str], reader: PairReader, survey: ColumnSurvey, total: int
) -> None:
    is_json = all(table.format in ("json", "jsonl") for table in reader.tables)
    kind = path.suffix.lower()[1:] if path else "jsonl" if is_json else "csv"
    # Without its input's byte-order mark, Excel would garble the file.
    marked = kind != "jsonl" and any(table.has_byte_order_mark for table in reader.tables)
    if path is None:
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")  # type: ignore[union-attr]
        write_text_rows(sys.stdout, rows, names, kind, marked)
        sys.stdout.flush()
    elif kind == "parquet":
        from .writing.parquet import column_types, write_parquet

        types = [*column_types(survey, [table.column_types() for table in reader.tables]), *_OURS.values()]
        with path.open("wb") as binary:
            write_parquet(binary, rows, dict(zip(names, types, strict=False)))
    elif kind == "xlsx":
        from .writing.workbooks import write_workbook

        with path.open("wb") as binary:
            write_workbook(binary, rows, names, total)
    else:
        with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as text:
            write_text_rows(text, rows, names, kind, marked)
