"""Score a few pairs with the stock text-classification pipeline."""

from transformers import pipeline

from modeling_amr import PRETRAINED

pairs = [
    {"text": "They raised the rent.", "text_pair": "Yeah, because landlords are starving."},
    {"text": "The train is two hours late.", "text_pair": "There is a replacement bus outside the station."},
    {"text": "The update deleted my saves.", "text_pair": "Wow, what a totally useful feature."},
    {"text": "Which laptop should I get?", "text_pair": "I have had mine for three years and it still works well."},
]

detect = pipeline("text-classification", model=PRETRAINED)
for pair, result in zip(pairs, detect(pairs, batch_size=32), strict=True):
    print(f"{result['label']:<13} {result['score']:.2f}  {pair['text']} -> {pair['text_pair']}")
