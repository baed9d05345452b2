"""Score a file, for people who do not program."""

from pathlib import Path
from typing import Any

import gradio as gr

from ..scoring.scorer import Scorer
from . import charts
from .reply_tab import message
from .upload import Upload

MAX_UPLOAD_MB = 100
_NO_COLUMN = "(none)"
_KEPT_SECONDS = 3600


def add_file_tab(page: gr.Blocks, scorer: Scorer, served: Path, private: Path) -> None:
    uploads: dict[str | None, Upload] = {}  # by visitor

    file = gr.File(label=f"Your table, up to {MAX_UPLOAD_MB} MB")
    gr.Markdown(
        "Excel, CSV, JSON, Parquet or one text a line. "
        "Nobody else sees it, and it is deleted when you close this page, or after an hour."
    )
    sheet = gr.Textbox(label="Worksheet (press Enter)", visible=False)
    note = gr.HTML()
    with gr.Column(visible=False) as choices:
        with gr.Row():
            response = gr.Dropdown(label="Column to judge")
            comment = gr.Dropdown(label="Column that it answers (optional)")
        reasons = gr.Checkbox(label="Add reasons to every row of the download (much slower)")
        button = gr.Button("Score the file", variant="primary")
    summary = gr.HTML(elem_id="summary", min_height=60)
    with gr.Column(visible=False) as results:
        download = gr.DownloadButton("Download as Excel")
        group_by = gr.Dropdown(label="Group by")
        groups = gr.HTML(elem_id="groups")
    cleared = {note: "", summary: "", groups: "", results: gr.update(visible=False)}
    outputs = [sheet, note, choices, response, comment, summary, results, download, group_by, groups]

    def forget(request: gr.Request) -> None:
        if upload := uploads.pop(request.session_hash, None):
            upload.delete()

    def clear(request: gr.Request) -> dict[Any, Any]:
        forget(request)
        return cleared | {choices: gr.update(visible=False), sheet: gr.update(visible=False, value="")}

    def receive(path: str, request: gr.Request) -> dict[Any, Any]:
        forget(request)
        uploads[request.session_hash] = Upload(Path(path), private, served, _KEPT_SECONDS)
        return look("", request)

    def upload_of(request: gr.Request) -> Upload:
        upload = uploads.get(request.session_hash)
        if upload is None or not upload.path.exists():
            raise gr.Error("The file has been deleted. Upload it again.", print_exception=False)
        return upload

    def look(sheet_name: str, request: gr.Request) -> dict[Any, Any]:
        upload = upload_of(request)
        try:
            names, guess = upload.columns(sheet_name or None)
        except (ValueError, OSError) as error:
            asks = gr.update(visible="--sheet" in str(error))
            return cleared | {note: message(upload.worded(error)), sheet: asks, choices: gr.update(visible=False)}
        return cleared | {
            note: message("Check the columns, then score the file." if guess else "Choose the column to judge."),
            choices: gr.update(visible=True),
            response: gr.update(choices=names, value=guess and guess.response[0]),
            comment: gr.update(choices=[_NO_COLUMN, *names], value=guess and guess.comment or _NO_COLUMN),
            group_by: gr.update(choices=[_NO_COLUMN, *names], value=_NO_COLUMN),
        }

    def score(
        judged: str | None,
        context: str,
        with_reasons: bool,
        request: gr.Request,
        progress: gr.Progress = gr.Progress(),  # noqa: B008
    ) -> dict[Any, Any]:
        upload = upload_of(request)
        if not judged:
            return cleared | {note: message("Choose the column to judge.")}
        try:
            closing_line = upload.score(
                scorer, judged, "" if context == _NO_COLUMN else context, with_reasons, progress
            )
        except (ValueError, OSError) as error:
            return cleared | {note: message(upload.worded(error))}
        return cleared | {
            summary: charts.summary(closing_line, upload.probabilities, upload.most_sarcastic(scorer), scorer),
            results: gr.update(visible=True),
            download: str(upload.output),
            group_by: _NO_COLUMN,
        }

    def group(name: str, request: gr.Request) -> str:
        return "" if name == _NO_COLUMN else charts.groups(name, upload_of(request).grouped(name))

    private_event: Any = {"api_visibility": "private"}
    file.upload(receive, file, outputs, show_progress_on=note, **private_event)
    file.clear(clear, None, outputs, **private_event)
    sheet.submit(look, sheet, outputs, **private_event)
    button.click(score, [response, comment, reasons], outputs, show_progress_on=summary, **private_event)
    group_by.input(group, group_by, groups, **private_event)
    page.unload(forget)
