"""Make seeded splits from one table."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence


def split_rows(
    comments: Sequence[str], responses: Sequence[str], labels: Sequence[int], shares: dict[str, float], seed: int
) -> dict[str, list[int]]:
    """Row numbers for each split. Splits keep the labels' balance, and rows with equal comments stay together."""
    groups: dict[tuple[bool, str], list[int]] = defaultdict(list)
    for row, (comment, response) in enumerate(zip(comments, responses, strict=True)):
        context = " ".join(comment.split())
        groups[bool(context), context or " ".join(response.split())].append(row)
    shuffled = list(groups.values())
    random.Random(seed).shuffle(shuffled)

    totals = Counter(labels)
    taken = {name: Counter[int]() for name in shares}
    rows: dict[str, list[int]] = {name: [] for name in shares}
    for group in sorted(shuffled, key=len, reverse=True):  # small groups come last, to even things out
        counts = Counter(labels[row] for row in group)
        # A group goes to the split whose quota for its labels would then be least full.
        fullness = {
            name: sum(n * (taken[name][label] + n / 2) / (share * totals[label]) for label, n in counts.items())
            for name, share in shares.items()
        }
        emptiest = min(fullness, key=fullness.__getitem__)
        taken[emptiest] += counts
        rows[emptiest] += group
    return {name: sorted(numbers) for name, numbers in rows.items()}
