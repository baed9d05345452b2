"""Try one reply."""

import html
from typing import Any

import gradio as gr

from ..explaining.explanation import explain
from ..scoring.scorer import Scorer

SUBMIT_ON_CONTROL_ENTER = """<script>
addEventListener("keydown", event => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.closest(".typed-in"))
    document.getElementById("judge").click();
});
</script>"""
_EXAMPLES = {
    "After bad news": ("The train is two hours late.", "Great, just what I needed."),
    "The same reply after good news": ("We found your wallet, with everything in it.", "Great, just what I needed."),
    "A tweet": ("", "I love being stuck in traffic for two hours"),
    "A review": ("", "Great app Very informative and accurate"),
}


def message(text: object) -> str:
    return f'<p role="alert" style="overflow-wrap:anywhere">{html.escape(str(text))}</p>'


def add_reply_tab(scorer: Scorer) -> None:
    def judge(comment: str, response: str) -> str:
        if not (response or "").strip():
            return message("Type the reply to judge in the first box.")
        try:
            return explain(comment, response, scorer)._repr_html_()
        except ValueError as error:
            return message(error)

    response = gr.Textbox(
        label="Reply to judge", info="A reply, tweet, review or message, in English", lines=3, elem_classes="typed-in"
    )
    comment = gr.Textbox(label="Comment that it answers (optional)", lines=2, elem_classes="typed-in")
    button = gr.Button("Judge it (Ctrl+Enter)", variant="primary", elem_id="judge")
    with gr.Row():
        examples = {gr.Button(f"Example: {name}", size="sm"): pair for name, pair in _EXAMPLES.items()}
    verdict = gr.HTML(elem_id="verdict")

    judging: list[Any] = [button.click(judge, [comment, response], verdict, api_visibility="private")]
    for example, pair in examples.items():
        judging.append(
            example.click(
                lambda pair=pair: (*pair, judge(*pair)), None, [comment, response, verdict], api_visibility="private"
            )
        )
    for box in (response, comment):  # a verdict must not sit beside other text than it judged
        box.input(None, None, verdict, js="() => ''", cancels=judging)
