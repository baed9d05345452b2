import gzip
import zipfile

import numpy as np
import pytest

from tokenization.glove import read_vectors
from tokenization.vectors import find_vectors

LINES = "the 1 2\n. . . 9 9\n\x85 8 8\nbus 3 4\nBus 5 6\nrare 7 oops\n".encode()


def as_lists(vectors):
    return {word: vector.tolist() for word, vector in vectors.items()}


@pytest.mark.parametrize("form", ["v.txt", "v.txt.gz", "v.zip", "v.vec", "windows.txt"])
def test_forms(tmp_path, form):
    path = tmp_path / form
    if form == "v.zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("glove.6B.2d.txt", LINES)
            archive.writestr("glove.6B.3d.txt", "the 0 0 0\n")
    else:
        forms = {"v.txt": LINES, "v.txt.gz": gzip.compress(LINES), "v.vec": b"6 2\n" + LINES.replace(b"\n", b" \n")}
        path.write_bytes(forms.get(form, b"\xef\xbb\xbf" + LINES.replace(b"\n", b"\r\n")))
    # "rare" is not wanted, so its numbers are never parsed.
    found = read_vectors(path, ["The", "Bus", "bus", ".", "absent"], size=2)
    assert as_lists(found) == {"The": [1, 2], "Bus": [5, 6], "bus": [3, 4]}


def test_the_most_frequent_words_can_be_added(tmp_path):
    (tmp_path / "v.txt").write_bytes(LINES)
    assert list(read_vectors(tmp_path / "v.txt", ["Bus"], first=1)) == ["the", "Bus"]


@pytest.mark.parametrize(
    ("name", "content", "size", "message"),
    [
        ("v.txt", LINES, 300, "size 300, found 2"),
        ("v.txt", b"a 1 2\nb 1", None, "line 2 .* truncated"),
        ("v.vec", b"3 2\na 1 2\n", None, "promises 3 words, found 1"),
        ("v.gz", gzip.compress(LINES)[:-12], None, "truncated"),
        ("v.zip", b"PK", None, "truncated"),
        ("v.txt", b"a 1 nan\n", None, "finite numbers"),
        ("v.txt", b"", None, "a word and its numbers"),
    ],
)
def test_bad_files(tmp_path, name, content, size, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read_vectors(tmp_path / name, ["a"], size)


@pytest.mark.parametrize("with_encoder", [False, True])
def test_a_models_vectors_keep_its_geometry(transformer, with_encoder):
    from transformers import AutoModel, AutoTokenizer

    words = ["train", "bus", "great", "late", "lunch"]
    vectors = find_vectors(str(transformer), [*words, "zzz"], 4, encoder=str(transformer) if with_encoder else None)
    assert list(vectors) == words
    model, tokenizer = AutoModel.from_pretrained(transformer), AutoTokenizer.from_pretrained(transformer)
    original = model.get_input_embeddings().weight[tokenizer.convert_tokens_to_ids(words)].detach().numpy()
    read = model(**tokenizer(words, return_tensors="pt")).last_hidden_state.mean(1).detach().numpy()

    def squared_distances(points):
        between = np.square(points[:, None] - points).sum(2)
        return between / between.mean()

    expected = squared_distances(original)
    if with_encoder:
        expected = (expected + squared_distances(read / np.linalg.norm(read, axis=1, keepdims=True))) / 2
    np.testing.assert_allclose(squared_distances(np.stack(list(vectors.values()))), expected, atol=1e-4)
