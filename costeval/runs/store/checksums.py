"""SHA256SUMS, in the form that `sha256sum -c` reads."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from costeval.errors import printable

SUMS = "SHA256SUMS"
_MOST_BYTES = 1 << 16


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_plain_file(path: Path) -> bool:
    return not path.is_symlink() and path.is_file()


def _text(digests: dict[str, str]) -> bytes:
    return "".join(f"{digests[name]}  {name}\n" for name in sorted(digests)).encode()


def sums_of(folder: Path) -> bytes:
    return _text({path.name: digest_of(path) for path in folder.iterdir() if path.name != SUMS})


def differences(folder: Path) -> Iterator[str]:
    """Only what the folder itself holds is opened: a name in the list is never used as a path."""
    if not is_plain_file(folder / SUMS):
        yield f"{SUMS} is absent."
        return
    with (folder / SUMS).open("rb") as file:
        written = file.read(_MOST_BYTES)
    listed = {line[66:]: line[:64] for line in written.decode(errors="replace").splitlines()}
    if _text(listed) != written:
        yield f"{SUMS} is not as it was written."
    present = {path.name: path for path in folder.iterdir() if path.name != SUMS}
    for name in sorted(listed.keys() | present.keys()):
        if name not in present:
            yield f"{printable(name, 100)} is listed in {SUMS}, but absent."
        elif name not in listed:
            yield f"{printable(name, 100)} is not listed in {SUMS}."
        elif not is_plain_file(present[name]):
            yield f"{printable(name, 100)} is a link or a folder, not a file."
        elif digest_of(present[name]) != listed[name]:
            yield f"{printable(name, 100)} does not match its checksum."
