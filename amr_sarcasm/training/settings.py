"""What a training run can be told beyond `TrainingArguments`, and the recipes that fill in the rest."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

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
    model: str = _flag("fine-tune this folder or hub model; 'pretrained' is the shipped one")
    vectors: str = _flag("starting word vectors: random, a GloVe file or release, or a hub model")
    extra_words: int = _flag("also take this many of a vector file's most frequent words", int)
    vocab_size: int = _flag("most entries to take from the training rows", int)
    word_pieces: int = _flag("how many of those entries spell unknown words", int)
    embedding_size: int = _flag("size of a word vector; a vector file's own by default", int)
    hidden_size: int = _flag("size of an LSTM state", int)
    max_comment_length: int = _flag("tokens read of the comment (200)", int)
    max_response_length: int = _flag("tokens read of the response (100)", int)
    variant: str = _flag("a row of the paper's ablation table", choices=tuple(VARIANTS))
    dropout: float = _flag("dropout on each layer's input", float)
    word_dropout: float = _flag("share of words replaced by the unknown word in training", float)
    vector_rate: float = _flag("the word vectors' learning rate, as a multiple of --learning_rate", float)
    patience: int = _flag("stop after this many evaluations without a lower validation loss", int)
    augment: float = _flag("share of rows also shown with /s, emoji, links, more sentences or no comment", float)
    teacher: list[str] = _flag("learn from these classifiers, hub or local", nargs="+", action="extend")
    teacher_label: list[str] = _flag(
        "each teacher's label for sarcasm, if its name does not tell", nargs="+", action="extend"
    )
    teacher_reads: list[str] = _flag(
        "what each teacher was trained to read (pair)", nargs="+", action="extend", choices=("pair", "response")
    )
    teacher_weight: float = _flag("the teachers' share of each target; the label has the rest", float)
    unlabeled: list[str] = _flag("tables of pairs for the teachers to label", nargs="+", action="extend")
    max_train_rows: int = _flag("train on a seeded sample of this many rows", int)
    weights_dtype: str = _flag("how to store the weights; they load as float32", choices=("float32", "float16"))
    dataset_name: str = _flag("what the model card calls the data")
    license: str = _flag("the model card's licence identifier")

    def completed(self) -> "Settings":
        """With the recipe's value for everything left open."""
        given = {each.name: getattr(self, each.name) for each in fields(self) if getattr(self, each.name) is not None}
        if self.model and (fixed := [name for name in _FIXED_BY_A_MODEL if name in given]):
            raise ValueError(f"--{fixed[0]} cannot change in a trained model. Leave out either it or --model.")
        if self.model and VARIANTS.get(self.variant):
            raise ValueError(f"--variant {self.variant} needs a new model. Leave out either it or --model.")
        if self.unlabeled and not self.teacher:
            raise ValueError("Unlabelled pairs need a model to label them. Add --teacher.")
        for name, (lowest, highest) in _RANGES.items():
            if name in given and not lowest <= given[name] <= highest:
                raise ValueError(f"Expected --{name} from {lowest} to {highest:,}, found {given[name]}.")
        return replace(self, **{**_COMMON, **RECIPES[self.recipe or "default"].settings, **given})


_FIXED_BY_A_MODEL = ("vectors", "extra_words", "vocab_size", "word_pieces", "embedding_size", "hidden_size")
_RANGES = {
    **dict.fromkeys(("word_dropout", "teacher_weight", "augment"), (0, 1)),
    **dict.fromkeys(("extra_words", "word_pieces", "vector_rate"), (0, 10**7)),
    **dict.fromkeys(("patience", "max_train_rows"), (1, 10**9)),
    **dict.fromkeys(("embedding_size", "hidden_size"), (1, 8192)),
    "vocab_size": (3, 10**7),
}
_COMMON = {
    "recipe": "default",
    "variant": "full",
    "extra_words": 0,
    "patience": 3,
    "teacher_weight": 0.75,
    "weights_dtype": "float32",
    "license": "unknown",
}


@dataclass(frozen=True)
class Recipe:
    settings: dict[str, Any]
    arguments: dict[str, Any]  # for TrainingArguments
    embedding_size: int  # unless a vector file has its own
    lower_case: bool
    comment_keeps: str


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
        },
        arguments={
            "learning_rate": 2e-3,
            "warmup_steps": 0.1,
            "num_train_epochs": 2,
            "per_device_train_batch_size": 64,
            "train_sampling_strategy": "group_by_length",
        },
        embedding_size=256,
        lower_case=True,
        comment_keeps="last",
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
    ),
}
