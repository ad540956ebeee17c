"""Signatures, made and checked by OpenSSH's `ssh-keygen`."""

import subprocess
import tempfile
from pathlib import Path

from costeval.errors import ConfigError, RunError, printable

NAMESPACE = "costeval"
"""What a signature is for. One that was made for anything else, such as a commit, is not accepted."""


def sign(statement: bytes, key: Path) -> bytes:
    """Return a signature of the statement. If the key has a passphrase, ssh-keygen asks for it."""
    with tempfile.TemporaryDirectory() as scratch:
        # A file rather than a pipe, which would keep ssh-keygen from asking at the terminal.
        file = Path(scratch, "statement")
        file.write_bytes(statement)
        done = _ssh_keygen("sign", "-q", "-f", key.absolute(), "-n", NAMESPACE, file)
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().splitlines() or ["it gave no reason"]
            raise ConfigError(f"{key}: ssh-keygen cannot sign with this key: {printable(said[-1], 300)}")
        return Path(scratch, "statement.sig").read_bytes()


def is_intact(statement: bytes, signature: Path) -> bool:
    """Return whether the signature is of this statement, whoever made it."""
    return not _ssh_keygen("check-novalidate", "-n", NAMESPACE, "-s", signature.absolute(), stdin=statement).returncode


def signer(statement: bytes, signature: Path, allowed: Path) -> str | None:
    """Return which of the allowed signers signed the statement, if any did."""
    files = ("-f", allowed.absolute(), "-s", signature.absolute())
    for name in _ssh_keygen("find-principals", *files, stdin=b"").stdout.decode(errors="replace").splitlines():
        if not _ssh_keygen("verify", *files, "-I", name, "-n", NAMESPACE, stdin=statement).returncode:
            return name
    return None


def _ssh_keygen(*arguments: str | Path, stdin: bytes | None = None) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(["ssh-keygen", "-Y", *map(str, arguments)], input=stdin, capture_output=True)
    except FileNotFoundError:
        raise RunError("Signatures need `ssh-keygen`, from OpenSSH 8.2 or later, and it is not on the PATH.") from None
