"""Downloading from the Hugging Face Hub, with a remedy for each way in which that fails."""

from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import constants, errors, snapshot_download
from huggingface_hub.utils import disable_progress_bars, httpx

from nerloom.base.errors import InputError

_REMEDIES: dict[type[Exception], str] = {
    errors.GatedRepoError: "It is gated: accept its terms on the Hub, and set HF_TOKEN",
    errors.RepositoryNotFoundError: "There is no such model. Check the name, set HF_TOKEN if it is private",
    errors.RevisionNotFoundError: "It has no such revision. Check the revision",
    errors.HFValidationError: 'That is not a name of the form "owner/model". Check it',
    errors.OfflineModeIsEnabled: "HF_HUB_OFFLINE is set. Unset it",
    httpx.ProxyError: "The proxy refused the connection. Check HTTPS_PROXY",
    httpx.TransportError: "The Hub could not be reached. Check the network and HTTPS_PROXY",
}


def download(name: str, revision: str | None, files: Sequence[str], setting: str) -> Path:
    """The folder of a snapshot in the Hub's local cache, which is named after its commit."""
    try:
        with disable_progress_bars():
            found = snapshot_download(name, revision=revision, allow_patterns=[*files], ignore_patterns="*/*")
    # A proxy's address may be malformed, or a SOCKS one, for which a package is missing.
    except (OSError, ValueError, ImportError, httpx.HTTPError, httpx.InvalidURL) as error:
        raise InputError(
            f'{setting}: "{name}" is no folder, and could not be downloaded. {_remedy(error)}, '
            "or name a folder that holds the model."
        ) from None
    return Path(found)


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".:") + "."


def _remedy(error: BaseException) -> str:
    if constants.HF_HUB_OFFLINE:
        return _REMEDIES[errors.OfflineModeIsEnabled]
    if isinstance(error, errors.LocalEntryNotFoundError):
        error = error.__cause__ or error
    if isinstance(error, httpx.InvalidURL | ImportError) or "proxy URL" in str(error):
        return "The proxy's address cannot be used. Set HTTPS_PROXY to one like http://host:port"
    known = (remedy for kind, remedy in _REMEDIES.items() if isinstance(error, kind))
    return next(known, f"{first_line(error)} Check the name, the network and any proxy")
