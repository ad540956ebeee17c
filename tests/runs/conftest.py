import hashlib

import pytest


@pytest.fixture
def mend():
    """Call it with a run folder to make its checksums fit whatever its files now hold."""

    def write_sums(folder):
        files = sorted(path for path in folder.iterdir() if path.name != "SHA256SUMS")
        sums = "".join(f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n" for path in files)
        (folder / "SHA256SUMS").write_text(sums)

    return write_sums
