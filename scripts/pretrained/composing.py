"""Compose labelled rows from the model-written parts in written/, which its README describes."""

import itertools
import random
from pathlib import Path

import pandas as pd

Row = tuple[str, str, int]  # comment, response, label

# Most replies are twins: the same words after good news and after bad, so that only the comment decides.
_TONES = {"approving": 60, "sympathetic": 15, "critical": 9, "supportive": 6, "neutral": 10}
_TOLD_BY_THE_SPEAKER = ("event", "news", "person", "product", "service")
_WEARY, _GLAD = list("🙄🙄🙄😒😒🙃😑😐🤦🤡😤🥱"), list("😊👍👏🎉😍😍🥰❤😀😁🙏💕🙌🤩")


def parts(name: str) -> pd.DataFrame:
    return pd.read_csv(Path(__file__).with_name("written") / f"{name}.tsv", sep="\t", quoting=3, keep_default_na=False)


def replies_by_kind_and_tone() -> dict[tuple[str, str], list[str]]:
    replies = parts("replies")
    general = parts("general_replies").merge(replies["kind"].drop_duplicates(), how="cross")
    return pd.concat([replies, general]).groupby(["kind", "tone"])["reply"].apply(list).to_dict()


def pairs(situations: pd.DataFrame, rounds: int) -> list[Row]:
    """Two rows a round for each situation: one after its good comment, and one after its bad."""
    rng, replies, rows = random.Random(0), replies_by_kind_and_tone(), []
    for kind, good, bad in situations[["kind", "good", "bad"]].to_numpy():
        for tone in rng.choices(list(_TONES), list(_TONES.values()), k=rounds):
            reply = rng.choice(replies[kind, tone])
            after_good = rng.choice(replies[kind, "neutral"]) if tone in ("critical", "supportive") else reply
            rows += [(good, after_good, int(tone == "sympathetic")), (bad, reply, int(tone == "approving"))]
    return rows


def claimed(qualities: pd.DataFrame) -> list[Row]:
    """A claim is sarcastic where the comment shows that its quality fails. Its own comments count thrice."""
    crossed = qualities.drop(columns="claim").merge(qualities[["quality", "claim"]])
    cases = pd.concat([crossed, qualities, qualities])[["holds", "fails", "claim"]].to_numpy()
    return [row for holds, fails, claim in cases for row in ((holds, claim, 0), (fails, claim, 1))]


def sentences(*texts: str) -> str:
    return " ".join([*(text + "." * text[-1].isalnum() for text in texts[:-1]), texts[-1]])


def joined(situations: pd.DataFrame, rounds: int) -> list[Row]:
    """The pairs as single texts. Nobody reads their own good news with mock sympathy, so those are left out."""
    rng, told = random.Random(1), situations[situations["kind"].isin(_TOLD_BY_THE_SPEAKER)]
    good = set(told["good"])
    return [
        ("", sentences(comment, reply) if rng.random() < 0.7 else sentences(reply, comment), label)
        for comment, reply, label in pairs(told, rounds)
        if not (label and comment in good)
    ]


def framed(experiences: pd.DataFrame) -> list[Row]:
    """Reviews, posts and messages to companies: every experience in every frame of its kind."""
    rows = []
    for good, bad, tone, frame in experiences.merge(parts("frames"))[["good", "bad", "tone", "frame"]].to_numpy():
        rows.append(("", frame.format(bad), int(tone == "approving")))
        if tone != "critical":
            rows.append(("", frame.format(good), 0))
    return rows


def remarks(times: int) -> list[Row]:
    return [("", text, label) for label, text in parts("remarks").to_numpy()] * times


def mentions(comments: list[str]) -> list[Row]:
    """Talk about the marker, which is sincere. On Reddit, "you forgot the ..." usually is not."""
    rng = random.Random(3)
    who = ("You", "I think you", "Looks like you", "Dude, you", "He", "She", "They", "I", "OP", "Somebody")
    did = ("forgot", "dropped", "missed", "left out", "forgot to add", "should have put", "may want to use", "need")
    parts = itertools.product(who, did, ("the", "a", "your"), ("", ".", "?", " there", " at the end"))
    texts = itertools.starmap("{} {} {} /s{}".format, parts)
    return [(rng.choice(comments) if rng.random() < 0.5 else "", text, 0) for text in texts]


def with_emoji(rows: list[Row]) -> list[Row]:
    """A weary face turns bare praise into sarcasm. It leaves a complaint sincere, and a smile rescues no sarcasm."""
    rng, replies, made = random.Random(2), parts("replies"), []
    for reply in replies.loc[replies["tone"] == "approving", "reply"]:
        if reply.isascii():
            made += [("", f"{reply} {face}", 1) for face in rng.sample(_WEARY, 2)]
            made += [("", f"{reply} {face}", 0) for face in rng.sample(_GLAD, 2)]
    for reply in replies.loc[replies["tone"] == "critical", "reply"]:
        made += [("", f"{reply} {face}", 0) for face in rng.sample(_WEARY, 2)]
    for comment, response, label in rng.sample(rows, len(rows) // 12):
        made.append((comment, f"{response} {rng.choice(_WEARY + _GLAD[:4] if label else _GLAD)}", label))
    return rows + made
