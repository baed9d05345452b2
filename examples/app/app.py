"""A page to try the model: `python examples/app/app.py`. AMR_MODEL names another folder or hub model."""

import os

import gradio as gr

from amr_sarcasm import explain


def judge(comment: str, response: str) -> tuple[str, str]:
    try:
        explanation = explain(comment, response, os.environ.get("AMR_MODEL"))
    except ValueError as error:
        return str(error), ""
    return f"{explanation.prediction} (probability of sarcasm {explanation.probability:.2f})", explanation._repr_html_()


with gr.Blocks(title="AMR sarcasm detector", analytics_enabled=False) as demo:
    with gr.Row():
        comment = gr.Textbox("They raised the rent.", label="Comment", lines=3, max_length=40_000)
        response = gr.Textbox("Yeah, because landlords are starving.", label="Response", lines=3, max_length=40_000)
    button = gr.Button("Explain", variant="primary")
    button.click(judge, [comment, response], [gr.Textbox(label="Verdict"), gr.HTML()])

if __name__ == "__main__":
    # Gradio listens on loopback, unless GRADIO_SERVER_NAME says otherwise, as it does in a Space.
    demo.launch(theme=gr.themes.Base(font=["sans-serif"], font_mono=["monospace"]))
