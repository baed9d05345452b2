"""What a training run can be told beyond `TrainingArguments`, and the recipes that fill in the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from ..checkpoints import find_model, kind_of

# The paper's Table 4, in order, as AMRConfig settings. Frozen vectors are a matter of training.
VARIANTS: dict[str, dict[str, Any]] = {
    "full": {},
    "conversation_only": {"use_utterance_branch": False},
    "utterance_only": {"use_conversation_branch": False},
    "no_attention": {"use_attention": False},
    "no_rereading": {"use_rereading": False},
    "no_attention_no_rereading": {"use_attention": False, "use_rereading": False},
    "no_difference": {"use_difference": False},
    "no_product": {"use_product": False},
    "no_difference_no_product": {"use_difference": False, "use_product": False},
    "product_only": {"use_inputs": False, "use_difference": False},
    "frozen_vectors": {},
}


def _flag(help_text: str, kind: type = str, **argparse_options: Any) -> Any:
    """None stands for the recipe's value."""
    return field(default=None, metadata={"help": help_text, "type": kind, **argparse_options})


@dataclass(frozen=True)
class Settings:
    recipe: str = _flag("'default' is tuned for a CPU; 'paper' is the paper's", choices=("default", "paper"))
    model: str = _flag(
        "fine-tune this folder or hub model; 'pretrained' is the shipped one. Any but AMR gets a LoRA adapter"
    )
    data_weights: list[float] = _flag("how often an epoch shows each --data's rows; 0 only validates", float, nargs="+")
    vectors: str = _flag("starting word vectors: random, a GloVe file or release, or a hub model")
    sentence_vectors: str = _flag("a sentence encoder, whose reading of each word joins a hub model's vectors")
    extra_words: int = _flag("also take this many of a vector file's most frequent words", int)
    vocab_size: int = _flag("most entries to take from the training rows", int)
    own_words: bool = field(
        default=False,
        metadata={"help": "let words found only in your rows into the saved vocabulary", "action": "store_true"},
    )
    word_pieces: int = _flag("how many of those entries spell unknown words", int)
    embedding_size: int = _flag("size of a word vector; a vector file's own by default", int)
    hidden_size: int = _flag("size of an LSTM state", int)
    max_comment_length: int = _flag("tokens read of the comment (200)", int)
    max_response_length: int = _flag("tokens read of the response (512; the paper's 100)", int)
    variant: str = _flag("a row of the paper's ablation table", choices=tuple(VARIANTS))
    dropout: float = _flag("dropout on each layer's input", float)
    word_dropout: float = _flag("share of words replaced by the unknown word in training", float)
    vector_rate: float = _flag("the word vectors' learning rate, as a multiple of --learning_rate", float)
    patience: int = _flag("stop after this many evaluations without a lower validation loss", int)
    augment: float = _flag("share of rows also shown with /s, links, more sentences or no comment", float)
    teacher: list[str] = _flag("learn from these classifiers, hub or local", nargs="+", action="extend")
    teacher_label: list[str] = _flag(
        "each teacher's label for sarcasm, if its name does not tell", nargs="+", action="extend"
    )
    teacher_reads: list[str] = _flag(
        "what each teacher was trained to read (pair)", nargs="+", action="extend", choices=("pair", "response")
    )
    teacher_weight: list[float] = _flag(
        "the teachers' share of each target, or one for each --data; the label has the rest", float, nargs="+"
    )
    teacher_scores: str = _flag("a folder in which to keep the teachers' scores (default: the Hugging Face cache)")
    unlabeled: list[str] = _flag("tables of pairs for the teachers to label", nargs="+", action="extend")
    folds: int = _flag("cross-validate a table of under 3,000 rows in this many parts (5); 0 holds rows out", int)
    max_train_rows: int = _flag("train on a seeded sample of this many rows", int)
    weights_dtype: str = _flag("how to store the weights; they load as float32", choices=("float32", "float16"))
    dataset_name: list[str] = _flag("what the model card calls the data, or each --data", nargs="+")
    license: str = _flag("the model card's licence identifier")

    @property
    def fine_tunes_amr(self) -> bool:
        return bool(self.model) and self.recipe == "default"

    def completed(self) -> Settings:
        """With the recipe's value for everything left open."""
        given = {each.name: getattr(self, each.name) for each in fields(self) if getattr(self, each.name) is not None}
        if self.model and (fixed := [name for name in _FIXED_BY_A_MODEL if name in given]):
            raise ValueError(f"--{fixed[0]} cannot change in a trained model. Leave out either it or --model.")
        if self.model and VARIANTS.get(self.variant):
            raise ValueError(f"--variant {self.variant} needs a new model. Leave out either it or --model.")
        if self.unlabeled and not self.teacher:
            raise ValueError("Unlabelled pairs need a model to label them. Add --teacher.")
        for name, (lowest, highest) in _RANGES.items():
            values = given.get(name, [])
            for value in values if isinstance(values, list) else [values]:
                if not lowest <= value <= highest:
                    raise ValueError(f"Expected --{name} from {lowest} to {highest:,}, found {value}.")
        recipe = self.recipe or "default"
        if self.model and kind_of(find_model(self.model)) in ("adapter", "classifier"):
            if recipe != "default" or self.variant:
                raise ValueError(f"--recipe and --variant are AMR's, and {self.model} is not one. Leave them out.")
            recipe = "adapter"
        tuning = _FINE_TUNING if replace(self, recipe=recipe).fine_tunes_amr else {}
        return replace(self, **{**_COMMON, **RECIPES[recipe].settings, **tuning, **given, "recipe": recipe})


def one_for_each(count: int, things: str, flag: str, values: Sequence[Any] | None) -> list[Any]:
    if values and len(values) not in (1, count):
        raise ValueError(f"Expected one {flag}, or one for each of {count} {things}, found {len(values)}.")
    return [values[at % len(values)] if values else None for at in range(count)]


_FIXED_BY_A_MODEL = (
    "vectors",
    "sentence_vectors",
    "extra_words",
    "vocab_size",
    "word_pieces",
    "embedding_size",
    "hidden_size",
)
_RANGES = {
    **dict.fromkeys(("word_dropout", "teacher_weight", "augment"), (0, 1)),
    **dict.fromkeys(("extra_words", "word_pieces", "vector_rate"), (0, 10**7)),
    **dict.fromkeys(("patience", "max_train_rows"), (1, 10**9)),
    **dict.fromkeys(("embedding_size", "hidden_size"), (1, 8192)),
    "vocab_size": (3, 10**7),
    "data_weights": (0, 100),
    "folds": (0, 20),
}
_COMMON = {
    "recipe": "default",
    "variant": "full",
    "extra_words": 0,
    "patience": 3,
    "folds": 0,
    "teacher_weight": [0.75],
    "weights_dtype": "float32",
    "license": "unknown",
}
# A few hundred rows teach mostly through their words' vectors. The start already knows the augmented forms.
_FINE_TUNING = {"vector_rate": 2.0, "augment": 0.05}


@dataclass(frozen=True)
class Recipe:
    settings: dict[str, Any]
    arguments: dict[str, Any]  # for TrainingArguments
    embedding_size: int = 256  # unless a vector file has its own
    lower_case: bool = True
    comment_keeps: str = "last"
    max_response_length: int = 512


RECIPES = {
    "default": Recipe(
        settings={
            "vectors": "FacebookAI/roberta-base",
            "vocab_size": 30_000,
            "word_pieces": 2000,
            "hidden_size": 96,
            "dropout": 0.25,
            "word_dropout": 0.1,
            "vector_rate": 0.15,
            "augment": 0.15,
            "folds": 5,
        },
        arguments={
            "learning_rate": 2e-3,
            "warmup_steps": 0.1,
            "num_train_epochs": 2,
            "per_device_train_batch_size": 64,
            "train_sampling_strategy": "group_by_length",
        },
    ),
    "adapter": Recipe(
        # An epoch or two of a small adapter hardly overfits, and drawing dropout masks is slow on a CPU.
        settings={"dropout": 0.0, "word_dropout": 0.0, "vector_rate": 1.0, "augment": 0.03, "weights_dtype": "float16"},
        arguments={
            "learning_rate": 4e-4,
            "warmup_steps": 0.05,
            "num_train_epochs": 1,
            "per_device_train_batch_size": 32,
            "train_sampling_strategy": "group_by_length",
        },
    ),
    "paper": Recipe(
        settings={
            "vectors": "glove.840B.300d",
            "vocab_size": 1_000_000,  # the paper names no limit
            "word_pieces": 0,
            "hidden_size": 300,
            "dropout": 0.5,
            "word_dropout": 0.0,
            "vector_rate": 1.0,
            "augment": 0.0,
        },
        arguments={
            "learning_rate": 1e-4,
            # The paper names neither decay nor clipping, and Trainer turns both on.
            "lr_scheduler_type": "constant",
            "max_grad_norm": 0.0,
            "num_train_epochs": 30,  # a ceiling; it stops early
            "per_device_train_batch_size": 32,
        },
        embedding_size=300,
        lower_case=False,
        comment_keeps="first",
        max_response_length=100,
    ),
}
