"""Get word states, pooled vectors and attention through the Auto classes."""

import torch
from transformers import AutoModel, AutoTokenizer

from modeling_amr import PRETRAINED

tokenizer = AutoTokenizer.from_pretrained(PRETRAINED)
model = AutoModel.from_pretrained(PRETRAINED)

inputs = tokenizer("The train is two hours late.", "Great, just what I needed.", return_tensors="pt")
with torch.no_grad():
    output = model(**inputs, output_attentions=True)

print("word states:", tuple(output.last_hidden_state.shape))
print("pooled:", tuple(output.pooler_output.shape))
tokens = inputs.tokens()
for token, weights in zip(tokens, output.attentions[0][0, 0], strict=True):
    print(f"{token} attends most to {tokens[weights.argmax()]}")
