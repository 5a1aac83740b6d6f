"""The encoder's graph as a checkpoint. It imports little, so that the Hub is seldom asked twice."""

from pathlib import Path

from storage.checkpoints import InputFile
from storage.files import folder_digest, input_digest

FILES = ("*.json", "*.txt", "*.model", "*.safetensors")


def from_hub(folder: Path, name: str, revision: str | None, layers: list[int]) -> list[str]:
    from nerloom.features.encoder.fetching import fetch_encoder
    from nerloom.features.encoder.hub import download

    snapshot = download(name, revision, FILES, "embed.encoder")
    notes = fetch_encoder(snapshot, folder, layers, name=name, revision=snapshot.name)
    return [f"The encoder is {name} at revision {snapshot.name[:12]}.", *notes]


def from_folder(folder: Path, files: list[InputFile], layers: list[int]) -> list[str]:
    """A folder has no commit, so the digest of its files stands as its revision."""
    from nerloom.features.encoder.fetching import fetch_encoder

    source = files[0].path.parent
    revision = folder_digest({file.path.name: input_digest(file.path) for file in files})
    return fetch_encoder(source, folder, layers, name=source.name, revision=revision)
