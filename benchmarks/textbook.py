"""AMR as one would first write it: packed `nn.LSTM`s on padded float32 batches.

It is the yardstick for speed and, given the same weights, an oracle for the tests.
"""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from modeling_amr import AMRConfig, AMRForSequenceClassification, AMRTokenizer

Text = tuple[Tensor, Tensor]  # padded ids, lengths


class Textbook(nn.Module):
    def __init__(self, model: AMRForSequenceClassification) -> None:
        """Stock layers that hold a copy of `model`'s weights, under the same names."""
        super().__init__()
        self.config: AMRConfig = model.config
        self.dropout = nn.Dropout(model.config.dropout)
        self.layers = nn.ModuleDict()
        for name, layer in model.named_modules():
            stock: nn.Module
            if isinstance(layer, nn.LSTM):
                stock = nn.LSTM(layer.input_size, layer.hidden_size, batch_first=True, bidirectional=True)
            elif isinstance(layer, nn.Linear):
                stock = nn.Linear(layer.in_features, layer.out_features)
            elif isinstance(layer, nn.Embedding):
                stock = nn.Embedding(layer.num_embeddings, layer.embedding_dim, layer.padding_idx)
            else:
                continue
            stock.load_state_dict(layer.state_dict())
            self.layers[name.removeprefix("amr.")] = stock
        self.alpha = 1.0 if model.alpha is None else nn.Parameter(model.alpha.detach().clone())

    def lstm(self, name: str, words: Tensor, lengths: Tensor) -> Tensor:
        if name not in self.layers:
            return words
        packed = pack_padded_sequence(self.dropout(words), lengths, batch_first=True, enforce_sorted=False)
        return pad_packed_sequence(self.layers[name](packed)[0], batch_first=True)[0]

    def compare(self, name: str, a: Tensor, b: Tensor) -> Tensor:
        terms = [a, b] if self.config.use_inputs else []
        terms += [a - b] if self.config.use_difference else []
        terms += [a * b] if self.config.use_product else []
        return self.layers[name](torch.cat(terms, dim=-1))

    def forward(self, comment: Text, response: Text) -> Tensor:
        (u, n), (v, m) = comment, response
        u_padding, v_padding = (
            (torch.arange(ids.shape[1]) >= lengths[:, None]).to(ids.device) for ids, lengths in (comment, response)
        )

        def pool(words: Tensor, padding: Tensor) -> Tensor:
            return self.dropout(words.masked_fill(padding[:, :, None], -torch.inf).max(1).values)

        v = self.lstm("encoder", self.layers["embeddings"](v), m)
        branches = []
        if self.config.use_utterance_branch:
            branches.append(self.layers["utterance_head"](pool(self.lstm("utterance_reader", v, m), v_padding)))
        if self.config.use_conversation_branch:
            u = self.lstm("encoder", self.layers["embeddings"](u), n)
            if self.config.use_attention:
                e = u @ v.mT
                u_attended = e.masked_fill(v_padding[:, None, :], -torch.inf).softmax(2) @ v
                v_attended = e.masked_fill(u_padding[:, :, None], -torch.inf).softmax(1).mT @ u
                u, v = self.compare("match", u, u_attended).relu(), self.compare("match", v, v_attended).relu()
            p = pool(self.lstm("conversation_reader", u, n), u_padding)
            q = pool(self.lstm("conversation_reader", v, m), v_padding)
            branches.append(self.alpha * self.compare("conversation_head", p, q))
        return torch.stack(branches).sum(0)


def pad(texts: list[list[int]], device: str = "cpu") -> Text:
    """An empty text is one padding token."""
    ids = [torch.tensor(text or [0]) for text in texts]
    return pad_sequence(ids, batch_first=True).to(device), torch.tensor([len(text) for text in ids])


def encode(
    tokenizer: AMRTokenizer, comments: list[str], responses: list[str], device: str = "cpu"
) -> tuple[Text, Text]:
    batch = tokenizer(comments, responses)
    cuts = [(ids, types.count(0)) for ids, types in zip(batch["input_ids"], batch["token_type_ids"], strict=True)]
    return pad([ids[:cut] for ids, cut in cuts], device), pad([ids[cut:] for ids, cut in cuts], device)
