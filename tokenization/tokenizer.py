"""AMRTokenizer. Copied into checkpoints, so it imports only its sibling."""

from dataclasses import asdict, fields
from typing import Any

from transformers import BatchEncoding, TokenizersBackend
from transformers.tokenization_utils_base import TruncationStrategy
from transformers.utils import PaddingStrategy

from .pair_encoding import NO_WORD, PairLimits, encode_pairs, encode_texts

_OUTPUT_OPTIONS = (
    "return_token_type_ids",
    "return_attention_mask",
    "return_special_tokens_mask",
    "return_offsets_mapping",
    "return_length",
)


def _as_text(text: Any, is_split_into_words: bool) -> str:
    if is_split_into_words and isinstance(text, (list, tuple)):
        return " ".join(text)
    if text is not None and not isinstance(text, str):
        raise ValueError(f"Expected a string or None, found {type(text).__name__}. Convert the text with str().")
    return text or ""


class AMRTokenizer(TokenizersBackend):
    """Word-level tokenizer: `tokenizer(comment, response)`, or `tokenizer(response)` without context.

    Each side is always cut by itself, at `max_comment_length` (200) and `max_response_length`
    (100) tokens. `comment_keeps` says whether the comment's "last" or "first" tokens stay.
    `common_words`, if set, is how many of the first entries `amr` takes as signs of the model's language.
    """

    model_input_names = ["input_ids", "token_type_ids", "attention_mask"]
    _auto_class = "AutoTokenizer"

    def __init__(self, **kwargs: Any) -> None:
        limits = PairLimits(**{field.name: kwargs[field.name] for field in fields(PairLimits) if field.name in kwargs})
        self.max_comment_length = limits.max_comment_length
        self.max_response_length = limits.max_response_length
        self.comment_keeps = limits.comment_keeps
        # A "[PAD]" that a user types is text.
        fixed = {**asdict(limits), "split_special_tokens": True}
        super().__init__(**{"pad_token": "[PAD]", "unk_token": "[UNK]", **kwargs, **fixed})

    @classmethod
    def convert_to_native_format(cls, trust_remote_code: bool = False, **kwargs: Any) -> dict[str, Any]:
        # Load tokenizer.json whole. The stock method rebuilds a subclass with its own __init__ as BPE.
        return kwargs

    @property
    def mask_token(self) -> str:
        """What tools such as SHAP type in place of a word. It is read as one unknown word."""
        return NO_WORD

    @property
    def mask_token_id(self) -> int:
        return self.unk_token_id

    @property
    def limits(self) -> PairLimits:
        return PairLimits(self.max_comment_length, self.max_response_length, self.comment_keeps)

    @property
    def model_max_length(self) -> int:
        return self.max_comment_length + self.max_response_length

    @model_max_length.setter
    def model_max_length(self, _: int) -> None:
        """The base class assigns a stored value; ours always follows from the two limits."""

    def tokenize(
        self, text: str, pair: str | None = None, add_special_tokens: bool = False, **kwargs: Any
    ) -> list[str]:
        """Every token of the text, uncut."""
        return [
            token for encoding in encode_texts(self.backend_tokenizer, [text, pair or ""]) for token in encoding.tokens
        ]

    def _encode_plus(  # type: ignore[override]
        self,
        text: Any,
        text_pair: Any = None,
        padding_strategy: PaddingStrategy = PaddingStrategy.DO_NOT_PAD,
        truncation_strategy: TruncationStrategy = TruncationStrategy.DO_NOT_TRUNCATE,
        max_length: int | None = None,
        is_split_into_words: bool = False,
        pad_to_multiple_of: int | None = None,
        padding_side: str | None = None,
        return_tensors: str | None = None,
        **kwargs: Any,
    ) -> BatchEncoding:
        if kwargs.get("return_overflowing_tokens"):
            raise ValueError("AMRTokenizer cuts each side by itself and returns no overflowing tokens.")
        is_batch = isinstance(text, (list, tuple))
        if is_batch and is_split_into_words:
            is_batch = bool(text) and isinstance(text[0], (list, tuple))
        comments, responses = self._sides(text, text_pair, is_batch, is_split_into_words)

        joint_limit = None if truncation_strategy == TruncationStrategy.DO_NOT_TRUNCATE else max_length
        encodings = encode_pairs(self.backend_tokenizer, self.limits, comments, responses, joint_limit)

        if text == "" and text_pair is None and return_tensors is None:  # how SHAP asks which tokens frame a text
            encodings = [self.backend_tokenizer.encode("")]

        if padding_strategy != PaddingStrategy.DO_NOT_PAD and encodings:
            length = max(map(len, encodings))
            if padding_strategy == PaddingStrategy.MAX_LENGTH and max_length:
                length = max_length
            length += -length % (pad_to_multiple_of or 1)
            for encoding in encodings:
                encoding.pad(
                    length,
                    direction=padding_side or self.padding_side,
                    pad_id=self.pad_token_id,
                    pad_token=self.pad_token,
                )

        options = {name: kwargs[name] for name in _OUTPUT_OPTIONS if name in kwargs}
        rows = [self._convert_encoding(encoding, **options)[0] for encoding in encodings]
        data = {key: [row[key][0] for row in rows] for key in (rows[0] if rows else self.model_input_names)}
        if not is_batch and return_tensors is None:
            data = {key: values[0] for key, values in data.items()}
        return BatchEncoding(data, encodings, tensor_type=return_tensors)

    @staticmethod
    def _sides(text: Any, text_pair: Any, is_batch: bool, is_split_into_words: bool) -> tuple[list[str], list[str]]:
        if not is_batch:
            pairs = [(None, text) if text_pair is None else (text, text_pair)]
        elif text_pair is None:
            pairs = [
                (item[0], item[1])
                if not is_split_into_words and isinstance(item, (list, tuple)) and len(item) == 2
                else (None, item)
                for item in text
            ]
        elif isinstance(text_pair, str) or len(text) != len(text_pair):
            raise ValueError(f"Expected a list of {len(text)} responses, one for each comment.")
        else:
            pairs = list(zip(text, text_pair, strict=True))
        return (
            [_as_text(comment, is_split_into_words) for comment, _ in pairs],
            [_as_text(response, is_split_into_words) for _, response in pairs],
        )
