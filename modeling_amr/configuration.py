"""AMRConfig."""

from typing import Any

from transformers import PreTrainedConfig

FORMAT_VERSION = 1


class AMRConfig(PreTrainedConfig):
    """Sizes and ablation switches. The defaults are the paper's full model.

    Args:
        embedding_size: r, the size of a word vector.
        hidden_size: d, the size of each LSTM direction's state.
        dropout: applied once to the input of every layer.
        use_utterance_branch, use_conversation_branch: the two branches whose logits add up.
        use_attention: without it, the conversation branch re-reads the encoder's states.
        use_rereading: without it, both branches pool at once.
        use_inputs, use_difference, use_product: which of `[a; b]`, `a - b` and `a * b` compare two vectors.
        sarcasm_share: the share of sarcasm in the training rows, which the probabilities assume.
        threshold: the probability from which `Scorer` and `amr` flag a response.
    """

    model_type = "amr"
    keys_to_ignore_at_inference = ["hidden_states", "attentions", "utterance_logits", "conversation_logits"]
    _auto_class = "AutoConfig"

    vocab_size: int = 30_000
    embedding_size: int = 300
    hidden_size: int = 300
    dropout: float = 0.5
    use_utterance_branch: bool = True
    use_conversation_branch: bool = True
    use_attention: bool = True
    use_rereading: bool = True
    use_inputs: bool = True
    use_difference: bool = True
    use_product: bool = True
    pad_token_id: int = 0
    sarcasm_share: float = 0.5
    threshold: float = 0.5
    format_version: int = FORMAT_VERSION

    def __post_init__(self, **kwargs: Any) -> None:
        if self.id2label is None and kwargs.get("num_labels", 2) == 2:
            self.id2label = {0: "not_sarcastic", 1: "sarcastic"}
            self.label2id = {"not_sarcastic": 0, "sarcastic": 1}
        super().__post_init__(**kwargs)
        self.check()

    def check(self) -> None:
        """Refuse impossible settings. Models call this too, since `from_pretrained` sets attributes late."""
        if self.format_version > FORMAT_VERSION:
            raise ValueError(
                f"This checkpoint has format_version {self.format_version}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade amr-sarcasm."
            )
        for name in ("vocab_size", "embedding_size", "hidden_size", "num_labels"):
            self._expect(
                name, type(getattr(self, name)) is int and getattr(self, name) >= 1, "a whole number from 1 up"
            )
        for name in (name for name in vars(self) if name.startswith("use_") and hasattr(AMRConfig, name)):
            self._expect(name, isinstance(getattr(self, name), bool), "True or False")
        self._expect("dropout", 0 <= self.dropout < 1, "at least 0 and below 1")
        self._expect("sarcasm_share", 0 < self.sarcasm_share < 1, "between 0 and 1")
        self._expect("threshold", 0 <= self.threshold <= 1, "from 0 to 1")
        self._expect("pad_token_id", self.pad_token_id in range(self.vocab_size), "an id below vocab_size")
        if not (self.use_utterance_branch or self.use_conversation_branch):
            raise ValueError("use_utterance_branch and use_conversation_branch are both off. Keep at least one.")
        if not (self.use_inputs or self.use_difference or self.use_product):
            raise ValueError("use_inputs, use_difference and use_product are all off. Keep at least one.")

    def _expect(self, name: str, holds: bool, expected: str) -> None:
        if not holds:
            raise ValueError(f"{name} must be {expected}, found {getattr(self, name)!r}.")
