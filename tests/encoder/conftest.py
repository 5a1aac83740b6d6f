import pytest

SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture(scope="session")
def snapshot():
    """The folder of a small real encoder. Tests that ask for it skip without the `encoder` extra."""
    pytest.importorskip("torch")
    pytest.importorskip("transformers")
    from nerloom.features.encoder.fetching import download

    return download(SMALL_ENCODER, None)
