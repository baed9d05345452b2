"""Score whole files: check every row first, then stream them through the model."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from tqdm import tqdm

from .columns import ReadOptions
from .console import say
from .data.reader import Pair, PairReader, Reject
from .data.tables.writing import FORMATS, Cells, ColumnSurvey, to_json, write_parquet, write_text_rows
from .saving import staged
from .scoring.scorer import Scorer, windows

_OURS = ("prediction", "probability")


def score_files(
    sources: Sequence[str],
    output: Path | None,
    options: ReadOptions,
    load_scorer: Callable[[], Scorer],
    rejects: Path | None = None,
) -> None:
    """Without `output`, rows go to standard output. Without `rejects`, a broken row is an error."""
    _check_targets(sources, output, rejects)
    with ExitStack() as stack:
        reader = stack.enter_context(PairReader(sources, options, labelled=False))
        survey, total, rejected = _survey(reader, rejects, stack)
        renamed = _make_room(survey)
        draft = stack.enter_context(staged(output)) if output else None
        scorer = load_scorer()
        rows = iter(tqdm(_scored_rows(reader, scorer, renamed), total=total, unit=" rows", disable=None))
        names = [renamed.get(name, name) for name in survey.types] + list(_OURS)

        if draft is None:
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")  # type: ignore[union-attr]
            is_json = all(table.format in ("json", "jsonl") for table in reader.tables)
            write_text_rows(sys.stdout, rows, names, "jsonl" if is_json else "csv")
            sys.stdout.flush()
        elif output and (format_name := FORMATS[output.suffix.lower()]) != "parquet":
            with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as text:
                write_text_rows(text, rows, names, format_name)
        else:
            survey.declare([table.schema() for table in reader.tables])
            types = [*map(survey.arrow_type, survey.types), "string", "float64"]
            with draft.open("wb") as binary:
                write_parquet(binary, rows, dict(zip(names, types, strict=True)))

    counts = scorer.counts
    say(
        f"{total:,} rows: {counts['no_verdict']:,} empty or deleted (no verdict), {counts['truncated']:,} truncated, "
        f"{counts['mostly_unknown']:,} of mostly unknown words."
        + (f" {rejected:,} more were broken, and are in {rejects}." if rejected else "")
    )


def _check_targets(sources: Sequence[str], output: Path | None, rejects: Path | None) -> None:
    if output and (output.suffix.lower() not in FORMATS or output.is_dir()):
        raise ValueError(f"Expected an output file that ends in {', '.join(FORMATS)}, found {output}.")
    if output and rejects and output.resolve() == rejects.resolve():
        raise ValueError(f"The output and the rejects cannot both go to {output}. Choose another name.")
    for target in filter(None, (output, rejects)):
        for source in (Path("/dev/stdin" if name == "-" else name) for name in sources):
            if target.exists() and source.exists() and target.samefile(source):
                raise ValueError(f"Writing {target} would replace the input. Choose another name.")


def _survey(reader: PairReader, rejects: Path | None, stack: ExitStack) -> tuple[ColumnSurvey, int, int]:
    """The columns, and how many rows are good and how many broken."""
    survey, total, rejected, file = ColumnSurvey(), 0, 0, None
    for pair in reader.read(with_context=False):
        if isinstance(pair, Pair):
            survey.add(pair.cells)
            total += 1
        elif rejects is None:
            raise pair.error("Fix that row, or pass --on_error skip to set broken rows aside.")
        else:
            if file is None:
                draft = stack.enter_context(staged(rejects))
                file = stack.enter_context(draft.open("w", encoding="utf-8", errors="backslashreplace"))
            file.write(to_json(pair._asdict()) + "\n")
            rejected += 1
    return survey, total, rejected


def _make_room(survey: ColumnSurvey) -> dict[str, str]:
    """New names for input columns that are named like ours."""
    renamed = {}
    for name in _OURS:
        if name in survey.types:
            renamed[name] = name
            while renamed[name] in survey.types:
                renamed[name] = "input_" + renamed[name]
            say(f"The input's column {name!r} comes out as {renamed[name]!r}.")
    return renamed


def _scored_rows(reader: PairReader, scorer: Scorer, renamed: dict[str, str]) -> Iterator[Cells]:
    for window in windows(pair for pair in reader.read() if not isinstance(pair, Reject)):
        verdicts = scorer.predict([pair.comment for pair in window], [pair.response for pair in window])
        for pair, verdict in zip(window, verdicts, strict=True):
            cells = {renamed.get(name, name): value for name, value in pair.cells.items()} if renamed else pair.cells
            yield {**cells, **verdict}
