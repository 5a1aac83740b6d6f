import pytest

LIST = "Will\nUS\nApple\nSiemens\nBest Buy\nAda Okafor\nfish and chips\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("They will give us an apple, the best buy.", []),
        ("Will you ask Will in the US?", ["Will", "US"]),
        ("US firms sued APPLE. Apple and Best Buy won.", ["US", "APPLE", "Apple", "Best Buy"]),
        ("ada okafor will send us to siemens", ["ada okafor", "siemens"]),
        ("SIEMENS WILL GIVE US AN APPLE", ["SIEMENS"]),
        ("Siemens Will Give Us Fish And Chips", ["Siemens", "Fish And Chips"]),
        ("Apple", ["Apple"]),
        ("a Siemens-owned, ex-Apple firm", ["Siemens", "Apple"]),
        ("Siemensstadt, jo-siemens@example.org, www.example.org/x-Siemens", []),
        ("", []),
    ],
)
def test_listed_names_are_tagged_and_ordinary_words_are_not(found, text, expected):
    assert found("X.txt", LIST, text) == [f"{name}/X" for name in expected]


def test_case_can_be_ignored_or_matched(found):
    text = "Will will see siemens"
    assert found("X.txt", LIST, text, case="ignore") == ["Will/X", "will/X", "siemens/X"]
    assert found("X.txt", LIST, text, case="match") == ["Will/X"]


@pytest.mark.parametrize(
    ("language", "names", "text", "expected"),
    [
        ("de", "Essen\nWeil\nSiemens", "Weil wir in Essen essen, ruft siemens an.", ["Essen", "siemens"]),
        ("es", "Granada", "En Granada comí una granada.", ["Granada"]),
        ("zh", "青梧IBM\n青梧", "去青梧ibm和青梧", ["青梧ibm", "青梧"]),
    ],
)
def test_other_languages(found, language, names, text, expected):
    assert found("X.txt", names, text, language=language) == [f"{name}/X" for name in expected]


@pytest.mark.parametrize(
    "table",
    [
        "id,name,label\nQ1,Velt,ORG\n,Oxmere,LOC\n007,velt,DISH",
        "ID;Company;Type\nQ1;Velt;ORG\n;Oxmere;LOC\n007;velt;DISH",
    ],
)
def test_ids_come_back_from_the_entry_that_is_spelt_as_the_text(found, table):
    assert found("all.csv", table, "Velt, Oxmere, velt") == ["Velt/ORG/Q1", "Oxmere/LOC", "velt/DISH/007"]
