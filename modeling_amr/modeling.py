"""AMRModel and AMRForSequenceClassification, in the paper's order and under its names.

Shapes in comments are for one pair: a comment of n words, a response of m, word vectors of size r and
LSTM states of size d. Lists of texts hold the comment, then the response; or the response alone.
"""

from dataclasses import dataclass, field
from typing import Any, cast

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers import initialization as init
from transformers.loss.loss_utils import ForSequenceClassificationLoss
from transformers.utils import ModelOutput, can_return_tuple

from .bilstm import BiLSTM
from .configuration import AMRConfig
from .kernels import Dropout, linear, runs_on_cpu
from .layout import Padded
from .sides import Sides


@dataclass
class AMRModelOutput(ModelOutput):
    """Word states line up with `input_ids`, and are zero at padding. A part that the variant lacks is None."""

    last_hidden_state: Tensor | None = None  # (batch, length, size): p̄ and q̄, or x̄ if that is all there is
    pooler_output: Tensor | None = None  # the three vectors below, joined
    comment_vector: Tensor | None = None  # p̃
    response_vector: Tensor | None = None  # q̃
    utterance_vector: Tensor | None = None  # x̃
    hidden_states: tuple[Tensor, ...] | None = None  # word vectors, then each stage's states
    attentions: tuple[Tensor, ...] | None = None  # one (batch, 1, length, length): each word over the other text


@dataclass
class AMRClassifierOutput(ModelOutput):
    loss: Tensor | None = None
    logits: Tensor | None = None
    hidden_states: tuple[Tensor, ...] | None = None
    attentions: tuple[Tensor, ...] | None = None
    utterance_logits: Tensor | None = None  # o_u
    conversation_logits: Tensor | None = None  # α·o_c, so that the two add up to `logits`


@dataclass
class Reading:
    """What `AMRModel.read` computes, still split by text."""

    stages: list[list[Tensor]] = field(default_factory=list)
    energies: Tensor | None = None
    attention: tuple[Tensor, Tensor] | None = None
    comment_vector: Tensor | None = None
    response_vector: Tensor | None = None
    utterance_vector: Tensor | None = None


def comparison_layer(config: AMRConfig, size: int, out_features: int) -> nn.Linear:
    return nn.Linear(size * (2 * config.use_inputs + config.use_difference + config.use_product), out_features)


def compare(config: AMRConfig, layer: nn.Module, a: Tensor, b: Tensor) -> Tensor:
    """`W [a; b; a − b; a ⊙ b] + bias`, over the terms that the config keeps."""
    inputs, products = [a, b] if config.use_inputs else [], [a * b] if config.use_product else []
    # An adapter or a hook must see the layer called. For a few rows, a shortcut costs more than it saves.
    is_bare = type(layer) is nn.Linear and not is_hooked(layer) and not (runs_on_cpu(a) and len(a) < 128)
    if is_bare and config.use_inputs and config.use_difference:
        # W₁a + W₂b + W₃(a − b) = (W₁ + W₃)a + (W₂ − W₃)b, which saves a quarter of the product.
        first, second, third, *rest = cast(nn.Linear, layer).weight.chunk(3 + config.use_product, dim=1)
        weight = torch.cat([first + third, second - third, *rest], dim=1)
        return linear(torch.cat(inputs + products, dim=-1), weight, cast(nn.Linear, layer).bias)
    return layer(torch.cat(inputs + ([a - b] if config.use_difference else []) + products, dim=-1)).to(a.dtype)


def is_hooked(layer: nn.Module) -> bool:
    return any(hooks for name, hooks in vars(layer).items() if name.endswith("hooks"))


class AMRPreTrainedModel(PreTrainedModel):
    config_class = AMRConfig
    config: AMRConfig
    base_model_prefix = "amr"
    _auto_class: Any  # makes `save_pretrained` copy this code beside the weights

    def get_input_embeddings(self) -> nn.Embedding:
        return cast(AMRModel, self.base_model).embeddings

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        # The functions of `init` leave loaded weights alone.
        if isinstance(module, nn.Embedding):
            vectors = torch.randn_like(module.weight) * 0.4  # about GloVe's spread
            vectors[self.config.pad_token_id] = 0
            init.copy_(module.weight, vectors)
        elif isinstance(module, (nn.LSTM, nn.Linear)):
            bound = (module.hidden_size if isinstance(module, nn.LSTM) else module.in_features) ** -0.5
            for parameter in module.parameters():
                init.uniform_(parameter, -bound, bound)
        elif isinstance(module, AMRForSequenceClassification) and module.alpha is not None:
            init.ones_(module.alpha)

    def save_pretrained(self, *args: Any, **kwargs: Any) -> None:
        if type(self).__module__ == __name__:  # saving copies this file, but lists only the saved class
            self.config.auto_map = {
                "AutoModel": "modeling.AMRModel",
                "AutoModelForSequenceClassification": "modeling.AMRForSequenceClassification",
            }
        super().save_pretrained(*args, **kwargs)


class AMRModel(AMRPreTrainedModel):
    """Reads a comment and a response into word states and pooled vectors."""

    _auto_class = "AutoModel"

    def __init__(self, config: AMRConfig) -> None:
        config.check()
        super().__init__(config)
        d = config.hidden_size
        attends = config.use_conversation_branch and config.use_attention
        matched_size = d if attends else 2 * d
        self.conversation_size = 2 * d if config.use_rereading else matched_size

        # A variant holds only the layers that it uses: distributed training fails on idle ones.
        self.embeddings = nn.Embedding(config.vocab_size, config.embedding_size, config.pad_token_id)
        self.dropout = Dropout(config.dropout)
        self.encoder = BiLSTM(config.embedding_size, d)
        self.match = comparison_layer(config, 2 * d, d) if attends else None
        rereads = config.use_rereading
        self.conversation_reader = BiLSTM(matched_size, d) if rereads and config.use_conversation_branch else None
        self.utterance_reader = BiLSTM(2 * d, d) if rereads and config.use_utterance_branch else None
        self.post_init()

    def set_input_embeddings(self, value: nn.Embedding) -> None:  # type: ignore[override]
        self.embeddings = value

    def read(self, texts: list[Tensor], layouts: list[Padded]) -> Reading:
        """The equations, from the word vectors u (n, r) and v (m, r) to the pooled vectors."""
        if not self.config.use_conversation_branch:
            texts, layouts = texts[1:], layouts[1:]
        reading = Reading(stages=[texts])

        def run(lstm: BiLSTM | None, inputs: list[Tensor]) -> list[Tensor]:
            return inputs if lstm is None else list(lstm(inputs, layouts[-len(inputs) :]))

        def drop(inputs: list[Tensor]) -> list[Tensor]:
            return [self.dropout(words) for words in inputs]

        encoded = run(self.encoder, drop(texts))  # ū (n, 2d), v̄ (m, 2d)
        reading.stages.append(encoded)
        if self.match is not None or self.config.use_rereading:
            encoded = drop(encoded)

        if self.config.use_conversation_branch:
            states = encoded
            if self.match is not None:
                attended = self._attend(encoded, layouts, reading)  # ũ (n, 2d), ṽ (m, 2d)
                states = [
                    compare(self.config, self.match, own, other).relu()
                    for own, other in zip(encoded, attended, strict=True)
                ]
                reading.stages.append(states)  # p (n, d), q (m, d)
            if self.conversation_reader is not None:
                states = run(self.conversation_reader, states if self.match is None else drop(states))
                reading.stages.append(states)  # p̄ (n, 2d), q̄ (m, 2d)
            reading.comment_vector, reading.response_vector = layouts[0].max(states[0]), layouts[1].max(states[1])

        if self.config.use_utterance_branch:
            states = run(self.utterance_reader, encoded[-1:])  # x̄ (m, 2d)
            reading.utterance_vector = layouts[-1].max(states[0])
            if self.utterance_reader is not None and not self.config.use_conversation_branch:
                reading.stages.append(states)
        return reading

    @staticmethod
    def _attend(encoded: list[Tensor], layouts: list[Padded], reading: Reading) -> list[Tensor]:
        comment, response = layouts
        # Energies reach the hundreds, where half precision, which cuDNN gives under autocast, is too coarse.
        given = encoded[0].dtype
        u, v = (
            each.pad(words).to(torch.promote_types(given, torch.float32))
            for each, words in zip(layouts, encoded, strict=True)
        )
        with torch.autocast(u.device.type, enabled=False):
            e = reading.energies = u @ v.mT  # (n, m)
            from_comment = (e + response.penalty(e.dtype)[:, None]).softmax(-1)
            from_response = (e.mT + comment.penalty(e.dtype)[:, None]).softmax(-1)
            reading.attention = (from_comment, from_response)
            return [comment.unpad(from_comment @ v).to(given), response.unpad(from_response @ u).to(given)]

    def read_inputs(
        self,
        input_ids: Tensor | None,
        attention_mask: Tensor | None,
        token_type_ids: Tensor | None,
        inputs_embeds: Tensor | None = None,
    ) -> tuple[Reading, Sides]:
        """`read`, from what the tokenizer gives."""
        joined = input_ids if inputs_embeds is None else inputs_embeds
        if joined is None or (input_ids is not None and inputs_embeds is not None):
            raise ValueError("Pass either input_ids or inputs_embeds.")
        if attention_mask is None and input_ids is not None:
            attention_mask = input_ids != self.config.pad_token_id
        sides = Sides(joined, attention_mask, token_type_ids)
        vectors = self.embeddings(joined) if inputs_embeds is None else joined  # lined up with the input, for Captum
        texts = sides.split(vectors, self.embeddings.weight[self.config.pad_token_id].detach())
        return self.read(texts, sides.layouts), sides

    def requested_outputs(
        self, reading: Reading, sides: Sides, output_hidden_states: bool | None, output_attentions: bool | None
    ) -> dict[str, Any]:
        outputs: dict[str, Any] = {}
        if self.config.output_hidden_states if output_hidden_states is None else output_hidden_states:
            outputs["hidden_states"] = tuple(sides.join(stage) for stage in reading.stages)
        if self.config.output_attentions if output_attentions is None else output_attentions:
            outputs["attentions"] = (sides.join_attention(*reading.attention),) if reading.attention else ()
        return outputs

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
    ) -> AMRModelOutput:
        """Without `token_type_ids`, the whole input is a response with no context."""
        reading, sides = self.read_inputs(input_ids, attention_mask, token_type_ids, inputs_embeds)
        vectors = [reading.comment_vector, reading.response_vector, reading.utterance_vector]
        return AMRModelOutput(
            last_hidden_state=sides.join(reading.stages[-1]),
            pooler_output=torch.cat([vector for vector in vectors if vector is not None], dim=1),
            comment_vector=reading.comment_vector,
            response_vector=reading.response_vector,
            utterance_vector=reading.utterance_vector,
            **self.requested_outputs(reading, sides, output_hidden_states, output_attentions),
        )


class AMRForSequenceClassification(AMRPreTrainedModel):
    """AMR with its two heads: `logits = o_u + α·o_c`."""

    _auto_class = "AutoModelForSequenceClassification"

    def __init__(self, config: AMRConfig) -> None:
        super().__init__(config)
        self.amr = AMRModel(config)
        self.num_labels = labels = cast(int, config.num_labels)
        self.dropout = Dropout(config.dropout)
        utterance, conversation = config.use_utterance_branch, config.use_conversation_branch
        self.utterance_head = nn.Linear(2 * config.hidden_size, labels) if utterance else None
        self.conversation_head = comparison_layer(config, self.amr.conversation_size, labels) if conversation else None
        self.alpha = nn.Parameter(torch.ones(1)) if utterance and conversation else None
        self.post_init()

    def classify(self, reading: Reading) -> tuple[Tensor, Tensor]:
        """o_u and α·o_c. A branch that the variant lacks gives zeros."""
        utterance = conversation = None
        if self.utterance_head is not None:
            utterance = self.utterance_head(self.dropout(reading.utterance_vector))
        if self.conversation_head is not None:
            vectors = self.dropout(reading.comment_vector), self.dropout(reading.response_vector)
            conversation = compare(self.config, self.conversation_head, *vectors)
        if conversation is None:
            assert utterance is not None  # the config keeps one branch
            return utterance, torch.zeros_like(utterance)
        if utterance is None:
            return torch.zeros_like(conversation), conversation
        return utterance, cast(Tensor, self.alpha) * conversation

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        labels: Tensor | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        output_branch_logits: bool = False,
    ) -> AMRClassifierOutput:
        reading, sides = self.amr.read_inputs(input_ids, attention_mask, token_type_ids, inputs_embeds)
        utterance, conversation = self.classify(reading)
        logits = utterance + conversation
        return AMRClassifierOutput(
            loss=None if labels is None else ForSequenceClassificationLoss(labels, logits, self.config),
            logits=logits,
            utterance_logits=utterance if output_branch_logits else None,
            conversation_logits=conversation if output_branch_logits else None,
            **self.amr.requested_outputs(reading, sides, output_hidden_states, output_attentions),
        )
