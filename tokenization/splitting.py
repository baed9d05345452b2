"""How text becomes words: the normaliser and pre-tokenizer that tokenizer.json stores."""

from collections.abc import Sequence

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

from .pair_encoding import MARKER
from .tidying import tidying_steps

PAD, UNK = "[PAD]", "[UNK]"
CAPITALS = "⇪"  # follows a word that lost capitals to lower-casing
PIECE_PREFIX = "##"
LONGEST_WORD = 40  # characters; a longer word is unknown

_LETTER = rf"[\w{CAPITALS}]"  # the mark stands between a word and what touches it, as in MB/s
_WORD = "|".join(
    [
        rf"(?<!\S){MARKER}(?!\S)",
        rf"(?<!{_LETTER})(?:[:;=]['-]?(?:[()]|[dDpP/](?![\w/]))|<3(?!\d))",  # emoticons
        rf"\w+?(?=(?i:n't)\b)|(?i:n't)\b|(?<={_LETTER})'(?i:s|m|d|re|ve|ll)\b",  # "do" "n't", as GloVe has them
        r"\w+|\.{3}|\S",
    ]
)


def word_model(ids: dict[str, int]) -> models.Model:
    """A word outside the vocabulary is spelled with its "##" pieces, and is unknown if there are none."""
    return models.WordPiece(ids, unk_token=UNK, max_input_chars_per_word=LONGEST_WORD)


def build_backend(vocabulary: Sequence[str], lower_case: bool = True) -> Tokenizer:
    """A tokenizer over `vocabulary`, which starts with PAD and UNK."""
    backend = Tokenizer(word_model({word: index for index, word in enumerate(vocabulary)}))
    steps = tidying_steps()
    if lower_case:
        # A first letter's capital says little, and is not marked. The mark follows its word, because
        # the library panics on an insertion at the start of a text.
        steps += [normalizers.Replace(Regex(r"\w\p{Lu}\w*+(?:'\w+)*+\K"), CAPITALS), normalizers.Lowercase()]
    backend.normalizer = normalizers.Sequence(steps)
    backend.pre_tokenizer = pre_tokenizers.Split(Regex(_WORD), behavior="removed", invert=True)
    backend.post_processor = processors.TemplateProcessing(single="$A:1", pair="$A:0 $B:1")
    backend.decoder = decoders.WordPiece(PIECE_PREFIX)
    return backend
