import pytest

SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture(scope="session")
def snapshot():
    """The folder of a small real encoder. Tests that ask for it skip without the `encoder` extra."""
    for package in ("torch", "transformers", "onnxruntime"):
        pytest.importorskip(package)
    from nerloom.features.encoder.hub import download
    from tasks.steps.encoder_weights import FILES

    return download(SMALL_ENCODER, None, FILES, "embed.encoder")
