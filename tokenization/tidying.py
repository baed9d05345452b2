"""What a model is spared: other people's words, handles, addresses and invisible characters.

The steps are stored in each model's tokenizer.json, so a change here reaches new models only.
"""

from tokenizers import Regex, normalizers

from .pair_encoding import MARKER

LINK = "link"  # stands for any web or e-mail address
_MENTION = "tag"  # stands for a marker that is talked about, not used

# Skin tones and the gender sign of a joined emoji change its picture, not its tone.
_INVISIBLE = r"\u200d[♀♂]|[\p{Default_Ignorable_Code_Point}\p{Emoji_Modifier}\p{Cf}\x00-\x08\x0e-\x1f\x7f]"
_ADDRESS = r"(?<![\w.+-])(?:(?i:https?://|www\.)\S+|[\w.+-]++@[\w-]++\.[\w.-]*\w)|<URL>"
_QUOTE = r">(?![:=!<\d]|[._]++[<>]).*+"  # a line, but not >:( or >_< or >50% or a >!spoiler!<
_QUOTED_LINES = rf"\A(?:\s*+{_QUOTE})++(?=\s*+\S)|(?<=\n)[ \t]*+{_QUOTE}"  # a text of quotes alone keeps its first
_HANDLE = r"(?:\A\.|(?<![\w@]))@\w[\w.-]{0,40}(?<=\w)(?:\s*+[:,](?=\s))?|(?<![\w/])/?u/[\w-]{3,20}\b"

_ANY_MARKER = r"(?<![\w/])(?i:/s|/sarc|[/#]sarcas(?:m|tic)|#sarcastictweet)(?![\w/])"
_BEFORE_A_MENTION = (
    r"\b(?i:the|an?|your|their|without|add|adding|put|putting|type|typing|using|write|writing"
    r"|(?:you|u) (?:forgot|dropped|missed)(?: this| that)?|(?:forgot|dropped|missed) (?:my|his|her)) +[(<]?"
)
_COMMAND = (
    r"\b(?i:dir|rd|rmdir|del|xcopy|robocopy|attrib|findstr|icacls|regedit|regsvr32|run shutdown|\w{1,40}\.exe)"
    r"(?> +[^\s/\\*.:]{0,80}[/\\*.:]\S{0,200}){0,8} ++"
)
_MENTIONED_MARKER = "|".join(
    [
        rf"(?:{_BEFORE_A_MENTION}|{_COMMAND}| /[a-rt-z] )\K{_ANY_MARKER}",
        rf"""(?<=["'`]){_ANY_MARKER}(?=["'`])""",
        rf"{_ANY_MARKER}(?=`| /[a-rt-z]\b| (?:tags?|means|mean|stands|flag|switch|option|is for)\b)",
    ]
)


def tidying_steps() -> list[normalizers.Normalizer]:
    """After these, a marker in use is always `MARKER`, between spaces."""
    return [
        normalizers.Replace(Regex("[‘’‚ʼ´]"), "'"),
        normalizers.Replace(Regex("[“”„]"), '"'),
        normalizers.Replace(Regex(_INVISIBLE), ""),
        normalizers.NFKC(),
        normalizers.Replace(Regex(_ADDRESS), LINK),  # also keeps addresses out of the vocabulary
        # The last part turns "sooooo" and "soooo" alike into "sooo".
        normalizers.Replace(Regex(rf"{_QUOTED_LINES}|{_HANDLE}|(\D)(?=\1\1\1)"), ""),
        normalizers.Replace(Regex(_MENTIONED_MARKER), _MENTION),
        normalizers.Replace(Regex(_ANY_MARKER), f" {MARKER} "),
    ]
