import pytest

from nerloom.corpus.reading import read_corpus
from nerloom.text.language import choose_language, detect_language

GERMAN = "Die Bürgermeisterin hat am Freitag erklärt, dass die neue Brücke erst im Herbst fertig wird."
ENGLISH = "The mayor said on Friday that the new bridge will not be ready before the autumn."


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de", GERMAN),
        ("de", GERMAN.lower()),
        ("de", GERMAN.upper()),
        ("fr", "La maire a déclaré vendredi que le nouveau pont ne serait pas prêt avant l’automne."),
        ("it", "La sindaca ha detto venerdì che il nuovo ponte non sarà pronto prima dell’autunno."),
        ("nl", "De burgemeester zei vrijdag dat de nieuwe brug pas in de herfst klaar zal zijn."),
        ("tr", "Belediye başkanı cuma günü yeni köprünün sonbahardan önce hazır olmayacağını söyledi."),
        ("ru", "В пятницу мэр заявила, что новый мост будет готов только осенью этого года."),
        ("ko", "시장은 금요일에 새 다리가 가을 전에는 완공되지 않을 것이라고 말했다."),
        ("ja", "市長は金曜日、新しい橋は秋まで完成しないと述べた。"),
        ("en", ENGLISH),
        ("en", "any cheap taqueria near me open late"),
        ("en", "omg @lu_77 thats sooo gud lol #tbt http://t.example/x"),
        ("en", "Velmorin 20 mg inhibited IL-2 mRNA expression in CD4+ T cells."),
        ("en", "Jördis Müller, Pierre Dubois"),
        ("en", "12 34 56 \ud83d"),
    ],
)
def test_a_language_is_recognised(language, text):
    assert detect_language([text]) == language


def test_most_of_the_corpus_decides_and_not_its_start():
    assert detect_language([ENGLISH] * 600 + [GERMAN] * 2000) == "de"
    assert detect_language([GERMAN] * 600 + [ENGLISH] * 2000) == "en"


def test_the_choice_comes_with_its_reason():
    assert choose_language("fr", [GERMAN]) == ("fr", "`language` says so")
    assert choose_language(None, [GERMAN] * 30) == ("de", "it was recognised in 3 of 3 sampled passages")
    assert choose_language(None, []) == ("en", "the text is too short or too mixed to tell")


@pytest.mark.parametrize(
    ("language", "file"),
    [
        *[("en", f"{name}/test.conll") for name in ("mit-restaurant", "bc5cdr", "wnut17", "conll03-en")],
        ("de", "conll03-de/dev.conll"),
        ("es", "conll02-es/dev.conll"),
        ("zh", "resume-zh/dev.conll"),
    ],
)
def test_public_corpora_whole_and_in_small_parts(corpora, language, file):
    texts = [document.text for document in read_corpus([corpora / file]).documents]
    assert detect_language(texts) == language
    assert {detect_language(texts[at : at + 20]) for at in range(0, min(len(texts) - 19, 200), 20)} == {
        language
    }
