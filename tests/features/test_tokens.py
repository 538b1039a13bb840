import numpy as np
import pytest
import stopwordsiso

from fewlabel.errors import FewlabelError
from fewlabel.features.tokens import Tokenizer, language_notes
from fewlabel.features.vocabulary import PHRASE_MIN_COUNT, PHRASE_MIN_NPMI, encode, find_phrases


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [
        ("en", "The teacher's COURSES, and 2 tests!", ["teacher", "cours", "test"]),
        ("EN-us", "ﬁnal ｅｘａｍｓ k12 home_work", ["final", "exam", "k12", "home", "work"]),
        ("en", "teach\xading\0schools " + "x" * 41, ["teach", "school"]),
        ("de", "Die Lehrer und die Schulen", ["lehr", "schul"]),
        ("fr", "L'e\u0301cole et les écoles", ["écol", "écol"]),
        ("tr", "IRMAK İSTANBUL", ["ırmak", "istanbul"]),
        ("zh", "我们的老师在学校用iPad。", ["老师", "学校", "ipad"]),
        ("en", "teachers 老师学校", ["teacher", "老师", "学校"]),
        ("ja", "数学教室", ["数学", "学教", "教室"]),
        ("none", "The schools विद्यालय शिक्षक", ["the", "schools", "विद्यालय", "शिक्षक"]),
        ("zh", "学校\ud800 ... 😀", ["学校"]),
    ],
)
def test_words_of_a_text(language, text, words):
    assert Tokenizer(language)(text) == words


def test_stop_words_and_stemming_can_be_turned_off():
    assert Tokenizer("en", stop_words=False)("the schools") == ["the", "school"]
    assert Tokenizer("en", stem=False)("the schools") == ["schools"]


def test_every_listed_language_works():
    for language in stopwordsiso.langs():
        assert Tokenizer(language)("Qzxqzx!") == ["qzxqzx"], language


@pytest.mark.parametrize("language", ["english", "cn", False])
def test_an_unknown_language_lists_the_known_ones(language):
    with pytest.raises(FewlabelError, match=r"dataset\.language.*\ben, .*zh"):
        Tokenizer(language)


def test_texts_in_another_language_are_remarked_on():
    german = ["Die Kinder lernen heute mit der Lehrerin und den Eltern"] * 40
    assert "dataset.language" in language_notes(german, "en")[0]
    assert language_notes(german, "de") == []


def test_phrases_are_those_that_gensim_finds():
    from gensim.models.phrases import Phrases

    rng = np.random.default_rng(0)
    pieces = [f"w{i}" for i in range(60)] + ["high school", "w1 exam", "red w2", "red w3"]
    texts = ["", *(" ".join(rng.choice(pieces, rng.integers(1, 12))) for _ in range(400)), ""]
    oracle = Phrases(
        [text.split() for text in texts],
        min_count=PHRASE_MIN_COUNT,
        threshold=PHRASE_MIN_NPMI,
        scoring="npmi",
        delimiter=" ",
    )
    found = find_phrases(encode(texts, Tokenizer("none"))).tolist()
    assert "high school" in found
    assert found == sorted(oracle.export_phrases())


def test_a_phrase_never_spans_two_texts():
    assert len(find_phrases(encode(["high", "school"] * 50, Tokenizer()))) == 0


def test_phrases_are_joined_from_the_left():
    tokenizer = Tokenizer("none", phrases=["high school", "school bus"])
    assert tokenizer("High school bus, school bus") == ["high school", "bus", "school bus"]
