"""The page's two tabs, and the server that shows them."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gradio as gr

from ..console import say
from ..scoring.scorer import Scorer
from .file_tab import MAX_UPLOAD_MB, add_file_tab
from .reply_tab import SUBMIT_ON_CONTROL_ENTER, add_reply_tab

_PURGE_EVERY, _PURGE_AFTER = 600, 3600  # seconds; for uploads that never reached a tab


def serve(load_scorer: Callable[[], Scorer], **launch_options: Any) -> None:
    """Until interrupted. Gradio listens on loopback, unless GRADIO_SERVER_NAME says otherwise, as in a Space."""
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    with tempfile.TemporaryDirectory(prefix="amr-app-") as scratch:
        # Gradio serves what is in its own folder to whoever has the address, and nothing of the other.
        served, private = Path(scratch, "served"), Path(scratch, "private")
        for folder in (served, private):
            folder.mkdir()
        os.environ["GRADIO_TEMP_DIR"] = str(served)
        with gr.Blocks(
            title="Sarcasm detector", analytics_enabled=False, delete_cache=(_PURGE_EVERY, _PURGE_AFTER)
        ) as page:
            gr.Markdown("# Sarcasm detector")
            try:
                scorer = load_scorer()
            except (ValueError, OSError, ImportError) as error:
                gr.Textbox(str(error), label="The model could not be loaded", lines=3, interactive=False)
            else:
                with gr.Tab("Try a reply"):
                    add_reply_tab(scorer)
                with gr.Tab("Score a file"):
                    add_file_tab(page, scorer, served, private)
        page.launch(
            theme=gr.themes.Base(font=["sans-serif"], font_mono=["monospace"]),  # no fonts from elsewhere
            css=".gradio-container{width:100%;max-width:52rem!important;margin:auto}",
            head=SUBMIT_ON_CONTROL_ENTER,
            footer_links=[],
            max_file_size=f"{MAX_UPLOAD_MB}mb",
            enable_monitoring=False,
            run_history=False,
            ssr_mode=False,
            quiet=True,
            prevent_thread_lock=True,
            **launch_options,
        )
        say(f"The page is at {page.local_url}. Stop it with Ctrl+C.")
        page.block_thread()
