"""The paper's two baselines that use the text alone."""

from typing import Any

import numpy as np
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from torch import Tensor, nn

from modeling_amr.sides import Sides

from ..evaluation.metrics import log_loss

_PENALTIES = (1 / 0.3, 1.0, 1 / 3)  # validation picks one
_WIDTHS = (3, 4, 5)
_FILTERS = 100


def fit_bag_of_words(train: dict[str, list[Any]], validation: dict[str, list[Any]]) -> Pipeline:
    """Logistic regression on TF-IDF of the response's words, word pairs and character runs."""
    features = make_union(
        TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|[^\w\s]", sublinear_tf=True, dtype=np.float32),
        TfidfVectorizer(
            analyzer="char_wb", ngram_range=(2, 4), lowercase=False, min_df=2, sublinear_tf=True, dtype=np.float32
        ),
    )
    x, held_out = features.fit_transform(train["response"]), features.transform(validation["response"])
    models = [
        LogisticRegression(alpha=penalty, solver="newton-cg", tol=1e-5).fit(x, train["label"], train.get("weight"))
        for penalty in _PENALTIES
    ]
    best = min(models, key=lambda model: log_loss(np.array(validation["label"]), model.predict_proba(held_out)[:, 1]))
    return make_pipeline(features, best)


class ResponseCNN(nn.Module):
    """Convolutions over the response's word vectors, then a maximum over words. It never sees the comment."""

    def __init__(self, vectors: Tensor, dropout: float) -> None:
        super().__init__()
        self.embeddings = nn.Embedding.from_pretrained(vectors.detach().clone(), freeze=False, padding_idx=0)
        self.filters = nn.ModuleList(nn.Linear(vectors.shape[1] * width, _FILTERS) for width in _WIDTHS)
        self.dropout = nn.Dropout(dropout)
        self.head = nn.Linear(_FILTERS * len(_WIDTHS), 2)

    def get_input_embeddings(self) -> nn.Embedding:
        return self.embeddings

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor, labels: Tensor | None = None
    ) -> dict[str, Tensor]:
        """`labels` is there so that Trainer passes them to its loss."""
        sides = Sides(input_ids, attention_mask, token_type_ids)
        layout = sides.layouts[1]
        ids = nn.functional.pad(input_ids, (0, 1)).gather(1, sides.positions[1])  # (batch, m), padded with 0
        words = self.embeddings(nn.functional.pad(ids, (0, max(_WIDTHS) - 1)))
        pooled = []
        for width, layer in zip(_WIDTHS, self.filters, strict=True):
            windows = words.unfold(1, width, 1)[:, : ids.shape[1]].flatten(2)  # one starts at each word
            pooled.append(layout.max(layer(layout.unpad(windows)).relu()))
        return {"logits": self.head(self.dropout(torch.cat(pooled, dim=1)))}
