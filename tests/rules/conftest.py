import pytest

from nerloom.model.rules.book import RuleBook


@pytest.fixture
def save(tmp_path):
    def save(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


@pytest.fixture
def found(save):
    """What the rules of one file find in each text, as "text/LABEL" or "text/LABEL/id"."""

    def found(name, content, *texts, language="en", **options):
        files = [save(name, content)], []
        book = RuleBook.read(
            *(files if name.endswith((".txt", ".csv")) else files[::-1]), language, **options
        )
        entities = [entity for each in book.apply(texts) for entity in each.entities]
        return ["/".join(filter(None, (each.text, each.label, each.id))) for each in entities]

    return found
