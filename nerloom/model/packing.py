"""A model's files as one value, for sending a tagger to another process or machine."""

from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from nerloom.model.folder import MANIFEST, as_damage, read_manifest


@dataclass(frozen=True)
class PackedModel:
    """Two are equal if their manifests are, since a manifest has the checksum of every file."""

    manifest: bytes
    folder: Path = field(compare=False)
    files: dict[str, bytes] = field(compare=False, repr=False)

    @classmethod
    def of(cls, folder: Path) -> Self:
        files = {name: (folder / name).read_bytes() for name in read_manifest(folder)["checksums"]}
        with as_damage(folder / MANIFEST):
            return cls((folder / MANIFEST).read_bytes(), folder.absolute(), files)

    def is_in_place(self) -> bool:
        """Whether this machine has the folder that it was packed from."""
        try:
            return (self.folder / MANIFEST).read_bytes() == self.manifest
        except OSError:
            return False

    def unpack(self) -> TemporaryDirectory[str]:
        """A private folder, which lasts as long as the result is referred to."""
        temporary = TemporaryDirectory(prefix="nerloom-model-")
        for name, data in (self.files | {MANIFEST: self.manifest}).items():
            (path := Path(temporary.name, name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        return temporary
