"""The encoder's weights as a checkpoint. It imports little, so that the Hub is seldom asked twice."""

from pathlib import Path

from storage.checkpoints import InputFile
from storage.files import folder_digest, input_digest


def from_hub(folder: Path, name: str, revision: str | None, layers: list[int]) -> list[str]:
    from nerloom.features.encoder.fetching import download, fetch_encoder

    snapshot = download(name, revision)
    fetch_encoder(snapshot, folder, layers, name=name, revision=snapshot.name)
    return [f"The encoder is {name} at revision {snapshot.name[:12]}."]


def from_folder(folder: Path, files: list[InputFile], layers: list[int]) -> None:
    """A folder has no commit, so the digest of its files stands as its revision."""
    from nerloom.features.encoder.fetching import fetch_encoder

    source = files[0].path.parent
    revision = folder_digest({file.path.name: input_digest(file.path) for file in files})
    fetch_encoder(source, folder, layers, name=source.name, revision=revision)
