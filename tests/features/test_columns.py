"""Columns and their encoding, against a few lines of plain Python."""

import random
from collections import Counter
from functools import partial
from itertools import compress, groupby, pairwise

import numpy as np
import pytest

from nerloom.base.hashing import KeyMap, hash_strings, intern
from nerloom.corpus.document import Document
from nerloom.corpus.name_lists import NameList
from nerloom.corpus.schemes import TagScheme
from nerloom.corpus.splits import Folds
from nerloom.features.codings import YES
from nerloom.features.embedding import _case_ratios
from nerloom.features.gazetteer import Gazetteer
from nerloom.features.mentions import mention_columns
from nerloom.features.seed_words import SeedWords
from nerloom.features.table import TokenTable, out_of_fold
from nerloom.features.templates import parse_templates
from nerloom.features.usual_tags import UNKNOWN, UsualTags
from nerloom.features.vocabulary import Vocabulary
from nerloom.learners.base import UNSEEN, Dense, Examples, Instances
from nerloom.model.parts import makers_for
from nerloom.system.instances import gold_then_harvest
from nerloom.text.segment import segment

WORDS = ["Ada", "ada", "ADA", "Okafor", "Rolls-Royce", "McKay", "J.", "A", "1996", "2041", "B52"]
WORDS += ["of", "the", "in", "to", "go", "Togo", "x", "Straße"]


def table_of(*texts, language="en", parts=()):
    return TokenTable(segment([Document(text) for text in texts], language), makers_for(language, parts))


def random_table(seed, documents=30):
    chance = random.Random(seed)

    def sentence():
        return " ".join(chance.choices(WORDS, k=chance.randint(1, 9)))

    return table_of(*("\n\n".join(sentence() for _ in range(chance.randint(0, 5))) for _ in range(documents)))


def same_classes(keys, values):
    pairs = set(zip(np.asarray(keys).tolist(), values, strict=True))
    return len(pairs) == len({key for key, _ in pairs}) == len({value for _, value in pairs})


def plain(word):
    return "".join("0" if letter.isdigit() else letter.lower() for letter in word)


def shape(word):
    kinds = ("X" if c.isupper() else "x" if c.islower() else "0" if c.isdigit() else c for c in word)
    return "".join(kind for kind, _ in groupby(kinds)), word.isupper() and sum(map(str.isupper, word)) > 1


def test_keys_never_change_since_stored_models_hold_them():
    assert hash_strings(["Ada", "", "名"]).tolist() == [
        17396276361001064277,
        2611923443488327891,
        17885364944073634449,
    ]


def test_interning_and_the_map_agree_with_a_dict():
    keys = hash_strings([str(number % 700) for number in random.Random(0).choices(range(10**6), k=3000)])
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys.tolist()))}
    found, firsts = intern(keys)
    assert (
        found.tolist() == KeyMap.numbering(keys[firsts]).get(keys).tolist() == [numbers[key] for key in keys]
    )
    assert KeyMap.numbering(keys[firsts]).get(hash_strings(["absent"])).tolist() == [-1]


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("form", str),
        ("lower", plain),
        ("shape", shape),
        ("prefix3", lambda word: plain(word)[:3]),
        ("suffix4", lambda word: plain(word)[-4:]),
        ("first_letter", lambda word: word[0]),
        ("last_letter3", lambda word: word[-3:-2]),
        ("capitalised", lambda word: word[0].isupper()),
        ("all_capitals", str.isupper),
        ("inner_capital", lambda word: any(map(str.isupper, word[1:]))),
        ("has_digit", lambda word: any(map(str.isdigit, word))),
        ("digit_and_letter", lambda word: word == "B52"),
        ("is_initial", lambda word: word == "J."),
        ("lower_case", str.islower),
    ],
)
def test_word_columns(column, value):
    table = random_table(0)
    assert same_classes(table[column], map(value, table.tokens.forms()))


def test_document_columns_see_other_mentions_but_not_other_documents():
    table = table_of("RAIN HITS OSLO\n\nThe rain reached Oslo today.", "OSLO WINS\n\nIt did.", "In Oslo.")
    forms, elsewhere = table.tokens.forms(), table["case_elsewhere"]
    rain, hits, oslo, other_oslo = (*elsewhere[:3], elsewhere[forms.index("OSLO", 3)])
    assert len({rain, hits, oslo}) == 3
    assert other_oslo == hits == elsewhere[forms.index("Oslo")]
    assert table["first_before"][2] == table["lower"][forms.index("reached")]
    assert not elsewhere[-3:].any()


@pytest.mark.parametrize("seed", range(3))
def test_majorities_among_other_mentions(seed):
    table, scheme = random_table(seed), TagScheme("IOB2", ("A", "B", "C"))
    tags = np.random.default_rng(seed).integers(-3, 7, len(table)).clip(0).astype(np.int32)
    spans, words = scheme.decode(tags, table.tokens.sentence_starts), list(map(plain, table.tokens.forms()))
    confidence = np.random.default_rng(seed).integers(60, 102, len(table)).astype(np.uint64)
    columns, document_of = mention_columns(table, spans, confidence, 3, "s"), table.tokens.document_of
    lone = (np.diff(table.tokens.document_starts) == 1)[document_of]

    def winner(votes):
        return min(Counter(votes).items(), key=lambda vote: (-vote[1], vote[0]), default=(-1,))[0] + 2

    for token in np.flatnonzero(~lone):
        near = [span for span in spans.tolist() if document_of[span[0]] == document_of[token]]
        others = [
            (at, b - a, kind)
            for a, b, kind in near
            for at in range(a, b)
            if at != token and words[at] == words[token]
        ]
        assert columns["word_majority:s"][token] == winner(kind for _, _, kind in others)
        assert columns["longer_majority:s"][token] == winner(kind for _, size, kind in others if size > 1)
        at, _, kind = max(others, key=lambda other: confidence[other[0]], default=(0, 0, None))
        surest = 2 + 3 * kind + np.digitize(confidence[at] - 1, [70, 93]) if others else 1
        assert columns["surest_mention:s"][token] == surest
        own = next(((a, b) for a, b, _ in near if a <= token < b), None)
        alike = [kind for a, b, kind in near if own and (a, b) != own and words[a:b] == words[slice(*own)]]
        assert columns["entity_majority:s"][token] == winner(alike)
    assert not columns["word_majority:s"][lone].any()


def test_features_are_numbered_as_a_dict_would_and_unseen_ones_are_marked():
    patterns = ("lower[-2..2]", "lower[-1] shape[1]", "shape[-3..0] shape[-2..1]", "first_before[0]")
    templates = [template for pattern in patterns for template in parse_templates(pattern)]

    def values(table):
        for start, end in pairwise(table.tokens.sentence_starts):
            for token in range(start, end):
                for template in templates:
                    yield (
                        template,
                        *(
                            table[name][token + by] if start <= token + by < end else "edge"
                            for name, by in template
                        ),
                    )

    vocabulary, training, new = (
        Vocabulary(templates, shared=6),
        random_table(0, 300),
        table_of("Ada saw Togo"),
    )
    numbers = vocabulary.encode(training, learn=True).ravel()
    known = {value: number for value, number in zip(values(training), numbers, strict=True) if 0 not in value}
    assert same_classes(numbers, (None if 0 in value else value for value in values(training)))
    assert (vocabulary.encode(training).ravel() == numbers).all()
    for value, number in zip(values(new), vocabulary.encode(new).ravel(), strict=True):
        assert number == known[value] if value in known else number not in known.values()


def test_a_second_stage_gets_the_same_features_whether_or_not_it_shares_them():
    own, more = parse_templates("lower[-1..1]"), parse_templates("shape[0]")
    first, second, unrelated = Vocabulary(own, 3), Vocabulary(own + more, 3), Vocabulary(own, 3)
    for vocabulary, seed in ((first, 0), (second, 0), (unrelated, 1)):
        vocabulary.encode(random_table(seed), learn=True)
    table = random_table(2)
    for vocabulary in (first, unrelated, second):
        assert (vocabulary.encode(table) == vocabulary.encode(random_table(2))).all()
    assert len(table.encoded) == 2


@pytest.mark.parametrize("match_case", [False, True])
def test_each_list_is_matched_longest_first_from_the_left(match_case):
    chance, table = random.Random(0), random_table(0, 100)
    words = [
        word for word in WORDS if word != "J."
    ]  # its stop may be a token, which the reference cannot join
    names = [[" ".join(chance.choices(words, k=chance.randint(1, 3))) for _ in range(60)] for _ in range(3)]
    lists = [NameList(f"{label}.{number}", label, names[number]) for number, label in enumerate("AAB")]
    columns = Gazetteer.build(lists, match_case=match_case, by_character=False).compute(table, "")
    fold, forms = str if match_case else str.lower, table.tokens.forms()
    for column, listed in {
        "list:A.1": names[1],
        "listed:A": names[0] + names[1],
        "listed:B": names[2],
    }.items():
        expected = []
        for start, end in pairwise(table.tokens.sentence_starts):
            while start < end:
                sizes = [
                    n
                    for n in range(1, end - start + 1)
                    if fold(" ".join(forms[start : start + n])) in map(fold, listed)
                ]
                size = max(sizes, default=0)
                expected += [1 + (at == 0) + 2 * (at == size - 1) for at in range(size)] or [0]
                start += max(size, 1)
        assert columns[column].tolist() == expected


@pytest.mark.parametrize(
    ("language", "name", "text", "found"),
    [
        ("en", "Hewlett - Packard", "at Hewlett-Packard's", ["Hewlett-Packard"]),
        ("en", "Togo", "to go to Togoland or Togo", ["Togo"]),
        ("en", "Don't Stop", "hear Don’t Stop now", ["Don’t Stop"]),
        ("zh", "青梧IBM", "去青梧ＩＢＭ公司", ["青梧ＩＢＭ"]),
    ],
)
def test_names_match_however_they_are_tokenised_or_typed(language, name, text, found):
    lists = Gazetteer.build([NameList("X", "X", [name])], match_case=False, by_character=language == "zh")
    tokens = table_of(text, language=language).tokens
    assert [text[tokens.starts[a] : tokens.ends[b - 1]] for a, b, _ in lists.matches(tokens)] == found


def test_seed_bits_mark_each_word_of_a_listed_name():
    seeds = SeedWords.from_lists(
        [NameList("a", "ORG", ["BANK OF OSLO"]), NameList("b", "PER", ["ada"])], "en"
    )
    table = table_of("Ada left the Bank by the bank", parts=[seeds])
    assert np.flatnonzero(table["seed:ORG"] == YES).tolist() == [3]
    assert np.flatnonzero(table["seed:PER"] == YES).tolist() == [0]


def test_a_list_from_the_training_set_never_tells_a_fold_of_its_own_names():
    table, spans = (
        table_of("Ada met Bo", "Ada met Cy"),
        np.array([[0, 1, 0], [2, 3, 0], [3, 4, 0], [5, 6, 0]]),
    )
    learn = partial(SeedWords.from_entities, table, spans, {"PER": 0})
    bits = out_of_fold(learn, table, Folds(2))["seen:PER"]
    assert np.flatnonzero(bits == YES).tolist() == [0, 3]


def test_a_word_has_its_commonest_tag_in_the_chosen_training_text():
    table = table_of("May came in May with May Lee", "we may see Bo")
    spans = np.array([[0, 1, 0], [3, 4, 0], [5, 7, 0], [10, 11, 0]])
    usual = UsualTags.learn(table, spans, ["PER"], np.arange(len(table)) < 10)
    keys, tags = table_of("May Lee may Bo", parts=[usual])["usual_tag"], TagScheme("BIOES", ("PER",)).tags
    assert [tags[key - 2] for key in keys[:3]] == ["S-PER", "E-PER", "O"] and keys[3] == UNKNOWN


def test_no_two_templates_share_a_feature_where_their_numbers_are_also_code_points():
    templates = [(("form", 0),)] + [((f"copy{number}", 0),) for number in range(130)]
    table = table_of(" ".join(map(chr, range(33, 127))))
    table.made |= {template[0][0]: table["form"] for template in templates}
    features = Vocabulary(templates, len(templates)).encode(table, learn=True)
    assert len(np.unique(features)) == len(np.unique(table["form"])) * len(templates)


def test_case_ratios_count_mid_sentence_mentions_over_all_tables():
    tables = [random_table(seed) for seed in range(2)] + [table_of("we met Togo " * 400)]
    known = sorted({*map(plain, WORDS), "absent"} - {"of"})
    counts = Counter()
    for table in tables:
        telling = (table["first_word"] != YES) & (table["capitals_sentence"] != YES)
        for form, case in zip(compress(table.tokens.forms(), telling), table["case"][telling], strict=True):
            counts[plain(form), min(case, 3)] += 1
    ratios = np.array([(counts[word, 3] + 0.5) / (counts[word, 2] + 0.5) for word in known])
    steps = _case_ratios(lambda: tables, KeyMap.numbering(hash_strings(known)), len(known))
    assert steps.tolist() == (np.rint(np.log2(ratios) / 1.5).clip(-3, 3) + 5).tolist()


def test_a_harvest_keeps_the_vectors_of_every_batch():
    def piece(table, rows):
        dense = (Dense(np.array(table, np.int8), 0.5, np.array(rows, np.int32)),)
        instances = Instances(np.zeros((len(rows), 0), np.int32), 0, (), np.array([0, len(rows)]), dense)
        return Examples(instances, np.zeros(len(rows), np.int32), TagScheme("BIOES", ("A",)))

    pieces = [piece([[1], [2]], [1, 0]), piece([[1], [2]], [0]), piece([[3], [4], [5]], [2, UNSEEN, 0])]
    (block,) = gold_then_harvest([[each] for each in pieces])[0].instances.dense
    assert [row != UNSEEN and block.table[row, 0] for row in block.rows] == [2, 1, 1, 5, 0, 3]
    assert len(block.table) == 5 and block.rows.dtype == np.int32
