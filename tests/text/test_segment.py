from itertools import pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from nerloom.corpus.document import Document, Entity
from nerloom.text.characters import CONTROL, JOINER, SPACE, character_classes
from nerloom.text.chinese import chinese_words
from nerloom.text.segment import given_column, segment, token_spans
from nerloom.text.sentences import MAX_SENTENCE_TOKENS
from nerloom.text.tokens import GivenTokens

PIECES = [
    *" \n.'\"-@#,。中国人\u0301\u200d\ud800🇳",
    "\r\n",
    ". ",
    "The",
    "a",
    "n't",
    "'s",
    "3",
    "U.S",
    "www",
    "://",
]
texts = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=25).map("".join)
languages = st.sampled_from(["en", "de", "fr", "zh"])


@st.composite
def documents(draw):
    text = draw(texts)
    edges = st.sets(st.integers(0, len(text)), max_size=8).map(sorted)
    entities = [Entity(a, b, "X", text[a:b]) for a, b in pairwise(draw(edges)) if draw(st.booleans())]
    if draw(st.booleans()):
        return Document(text, entities=entities)
    words = [text[a:b] for a, b in pairwise(sorted({0, *draw(edges), len(text)}))]
    document = tokenised(words[:2], words[2:], separator="")
    document.entities = entities
    return document


def tokenised(*sentences, separator=" ", **columns):
    words = [word for sentence in sentences for word in sentence]
    lengths = np.array([len(word) for word in words], np.int32)
    ends = np.cumsum(lengths + len(separator), dtype=np.int32) - len(separator)
    sentence_starts = np.cumsum([0, *map(len, sentences)], dtype=np.int32)
    return Document(separator.join(words), tokens=GivenTokens(ends - lengths, ends, sentence_starts, columns))


def annotated(text, *names):
    return Document(
        text, entities=[Entity(text.index(n), text.index(n) + len(n), label, n) for n, label in names]
    )


def sentences(tokens):
    forms = tokens.forms()
    return [forms[first:end] for first, end in pairwise(tokens.sentence_starts)]


def words(tokens):
    found, forms = chinese_words(tokens), tokens.forms()
    spans = pairwise(found.word_starts)
    return [
        ("".join(forms[a:b]), found.tag_names[tag]) for (a, b), tag in zip(spans, found.tags, strict=True)
    ]


@settings(max_examples=150)
@given(texts, languages)
def test_tokens_hold_each_visible_character_once_and_no_space(text, language):
    tokens = segment([Document(text)], language)
    assert (tokens.starts < tokens.ends).all() and (tokens.ends[:-1] <= tokens.starts[1:]).all()
    covered = np.zeros(len(tokens.chars), bool)
    for start, end in zip(tokens.starts, tokens.ends, strict=True):
        covered[start:end] = True
    kind = character_classes()[tokens.chars]
    assert (covered == ~np.isin(kind, [SPACE, CONTROL]))[kind != JOINER].all()


@given(st.lists(documents(), max_size=4), languages, st.booleans())
def test_a_document_is_cut_the_same_in_any_batch(batch, language, honour):
    together = segment(batch, language, honour_entities=honour)
    found = sentences(together)
    assert all(found) and together.sentence_starts[-1] == len(together)
    alone = [sentences(segment([document], language, honour_entities=honour)) for document in batch]
    assert [found[first:end] for first, end in pairwise(together.document_starts)] == alone


@given(st.lists(documents(), max_size=3), languages)
def test_honoured_entities_are_whole_tokens_of_one_sentence(batch, language):
    def visible(text):
        return "".join(c for c in text if character_classes()[ord(c)] not in (SPACE, CONTROL, JOINER))

    tokens = segment(batch, language, honour_entities=True)
    spans, forms = token_spans(batch, tokens, ["X"]), tokens.forms()
    found = [visible("".join(forms[first:end])) for first, end, _ in spans]
    wanted = [visible(entity.text) for document in batch for entity in document.entities]
    assert list(filter(None, found)) == list(filter(None, wanted))
    assert not any(first < start < end for first, end, _ in spans for start in tokens.sentence_starts)


def test_entities_outrank_the_rules_only_when_honoured():
    batch = [annotated("Pro-Velt fans of Hey! Radio left.", ("Velt", "ORG"), ("Hey! Radio", "ORG"))]
    assert sentences(segment(batch, "en")) == [["Pro-Velt", "fans", "of", "Hey", "!"], ["Radio", "left", "."]]
    assert sentences(segment(batch, "en", honour_entities=True)) == [
        ["Pro-", "Velt", "fans", "of", "Hey", "!", "Radio", "left", "."]
    ]


def test_the_cap_on_sentences_spares_entities():
    batch = [annotated("word " * (MAX_SENTENCE_TOKENS - 1) + "Ada Okafor left", ("Ada Okafor", "PER"))]
    assert sentences(segment(batch, "en", honour_entities=True))[1] == ["Ada", "Okafor", "left"]


def test_spans_take_the_tokens_that_they_touch_and_skip_unknown_labels():
    batch = [
        Document("Hi"),
        annotated("Oslo-Bad Ems by Ada", ("Oslo", "LOC"), ("Bad Ems", "LOC"), ("Ada", "PER")),
    ]
    spans = token_spans(batch, segment(batch, "en"), ["ORG", "LOC"])
    assert spans.tolist() == [[1, 3, 1], [1, 2, 1]] and spans.dtype == np.int32


def test_given_tokens_and_sentences_are_kept_beside_raw_text():
    batch = [Document("Hi. Go"), tokenised(["don't", ".", "New York"], ["\n"], [" ", "x"]), Document("")]
    tokens = segment(batch, "en")
    assert sentences(tokens) == [["Hi", "."], ["Go"], ["don't", ".", "New York"], ["x"]]
    assert tokens.document_starts.tolist() == [0, 2, 4, 4]


def test_given_chinese_words_become_characters_that_share_their_column():
    batch = [Document(""), tokenised(["南湖", " ", "AI"], ["好"], pos=["ns", "x", "eng", "a"])]
    tokens = segment(batch, "zh")
    assert sentences(tokens) == [["南", "湖", "A", "I"], ["好"]]
    assert given_column(batch, tokens, "pos") == ["ns", "ns", "eng", "eng", "a"]


def test_a_column_is_given_only_if_every_token_has_it():
    for other in (Document("raw"), tokenised(["b"], chunk=["B-NP"])):
        batch = [tokenised(["a"], pos=["DT"]), other]
        assert given_column(batch, segment(batch, "en"), "pos") is None


def test_chinese_words_are_aligned_in_mixed_text():
    found = words(segment([Document("我们 在北\n京见Ada Li\ud800，２０个。")], "zh"))
    assert {("我们", "r"), ("Ada", "eng"), ("Li", "eng"), ("\ud800", "x"), ("２０", "m")} <= set(found)


def test_chinese_words_ignore_given_word_breaks_but_not_sentence_breaks():
    assert words(segment([tokenised(["北", "京"])], "zh")) == [("北京", "ns")]
    assert [word for word, _ in words(segment([tokenised(["北"], ["京"])], "zh"))] == ["北", "京"]


@given(st.lists(documents(), max_size=3))
def test_chinese_words_cover_each_sentence_the_same_in_any_batch(batch):
    tokens = segment(batch, "zh")
    starts = chinese_words(tokens).word_starts
    assert (np.diff(starts) > 0).all() and set(tokens.sentence_starts) <= set(starts)
    assert words(tokens) == [word for document in batch for word in words(segment([document], "zh"))]


def test_chinese_words_of_a_large_batch():
    document = Document("臺灣的朋友來了。他们很高兴！")
    assert words(segment([document] * 300, "zh")) == words(segment([document], "zh")) * 300
