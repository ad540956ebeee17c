"""SHA256SUMS, in the form that `sha256sum -c` reads."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

from costeval.errors import printable

SUMS = "SHA256SUMS"
_MOST_BYTES = 1 << 16
_LEFT_BY_A_DESKTOP = re.compile(
    r"\.DS_Store|\._.+|\.localized|Icon\r|(eh)?thumbs\.db|desktop\.ini|\.directory|~\$.+|\.~lock\..+#|.+:Zone\.Identifier",
    re.IGNORECASE,
)


def digest_of(path: Path) -> str:
    """Return a file's SHA-256, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_plain_file(path: Path) -> bool:
    return not path.is_symlink() and path.is_file()


def is_desktop_file(path: Path) -> bool:
    """Return whether this is a file that Finder, Explorer or a spreadsheet leaves behind unasked."""
    return bool(_LEFT_BY_A_DESKTOP.fullmatch(path.name)) and is_plain_file(path)


def members(folder: Path) -> list[Path]:
    """Return what a run folder holds, in order, apart from what a desktop has left there."""
    return sorted(path for path in folder.iterdir() if not is_desktop_file(path))


def sums_of(folder: Path) -> bytes:
    """Return the content that the folder's SHA256SUMS should have."""
    return _text({path.name: digest_of(path) for path in members(folder) if path.name != SUMS})


def matches(folder: Path, name: str) -> bool:
    """Return whether one file is as the folder's SHA256SUMS lists it."""
    return _listed(_written(folder)).get(name) == digest_of(folder / name)


def differences(folder: Path) -> Iterator[str]:
    """Yield each way in which the folder departs from its SHA256SUMS. A listed name is never used as a path."""
    if not is_plain_file(folder / SUMS):
        yield f"{SUMS} is absent."
        return
    written = _written(folder)
    listed = _listed(written)
    if _text(listed) != written:
        yield f"{SUMS} is not as it was written."
    present = {path.name: path for path in members(folder) if path.name != SUMS}
    for name in sorted(listed.keys() | present.keys()):
        if name not in present:
            yield f"{printable(name, 100)} is listed in {SUMS}, but absent."
        elif name not in listed:
            yield f"{printable(name, 100)} is not listed in {SUMS}."
        elif not is_plain_file(present[name]):
            yield f"{printable(name, 100)} is a link or a folder, not a file."
        elif digest_of(present[name]) != listed[name]:
            yield f"{printable(name, 100)} does not match its checksum."


def _written(folder: Path) -> bytes:
    with (folder / SUMS).open("rb") as file:
        return file.read(_MOST_BYTES)


def _listed(written: bytes) -> dict[str, str]:
    """Return each name's digest. A line is 64 digits, two blanks and the name."""
    return {line[66:]: line[:64] for line in written.decode(errors="replace").splitlines()}


def _text(digests: dict[str, str]) -> bytes:
    return "".join(f"{digests[name]}  {name}\n" for name in sorted(digests)).encode()
