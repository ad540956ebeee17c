"""Approvals and rejections. They are kept beside a run, in decisions/RUN/, so that the run itself never changes."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, TypeAdapter, ValidationError
from pydantic_core import to_json
from typing_extensions import TypedDict

from costeval.errors import ConfigError, DataError, encodable
from costeval.runs.store import checksums, disk, signatures
from costeval.runs.store.folder import Run
from costeval.runs.store.run_id import is_run_id

DECISIONS = "decisions"
_MOST_BYTES = 1 << 20
_adapter = cache(TypeAdapter)


class Statement(TypedDict):
    """What a decision's file says, and so what a signature covers."""

    decision: Literal["approved", "rejected"]
    project: str
    run: str
    digest: str
    """`sha256:` and the digest of the run's SHA256SUMS."""
    by: str
    role: str
    comment: str
    decided: AwareDatetime


@dataclass(frozen=True)
class Decision:
    path: Path
    content: bytes
    statement: Statement

    @property
    def approves(self) -> bool:
        return self.statement["decision"] == "approved"

    @property
    def signature(self) -> Path | None:
        """Return the file of its signature, if it has one. Only `verify` checks it."""
        path = _signature_of(self.path)
        return path if checksums.is_plain_file(path) else None


@dataclass(frozen=True)
class Decisions:
    """What lies in one run's folder of decisions."""

    made: list[Decision]
    """Those on this run as it now is, the oldest first."""
    foreign: list[Path]
    """Those on another run or digest."""
    damaged: list[Path]

    @property
    def is_approved(self) -> bool:
        """Return whether the last word is an approval. A file that cannot be read might be a rejection."""
        return bool(self.made) and self.made[-1].approves and not self.damaged


def folder_of(run: Run) -> Path:
    """Return the folder for a run's decisions, which need not exist."""
    return run.folder.parent / DECISIONS / (run.folder.name if is_run_id(run.folder.name) else run.id)


def decisions_on(run: Run) -> Decisions:
    """Return the decisions that lie beside a run."""
    found = Decisions([], [], [])
    for path in sorted(folder_of(run).glob("[!.]*.json")):
        if (decision := _read(path)) is None:
            found.damaged.append(path)
        elif decision.statement["digest"] == f"sha256:{run.digest}":
            found.made.append(decision)
        else:
            found.foreign.append(path)
    found.made.sort(key=lambda decision: decision.statement["decided"])
    return found


def decide(
    run: Run, by: str, role: str = "", comment: str = "", reject: bool = False, key: Path | None = None
) -> Decision:
    """Record a decision on a run whose files match their checksums. With a key, it is signed."""
    if not by.strip():
        raise ConfigError("--by must name who decides.")
    run.refuse_newer()
    if difference := next(checksums.differences(run.folder), None):
        raise DataError(f"{run.folder}: {difference}\nA decision is about the run as it was written. Restore it first.")
    statement = Statement(
        decision="rejected" if reject else "approved",
        project=run.manifest["project"],
        run=run.id,
        digest=f"sha256:{run.digest}",
        by=encodable(by.strip()),
        role=encodable(role.strip()),
        comment=encodable(comment.strip()),
        decided=datetime.now(UTC),
    )
    content = to_json(statement, indent=1) + b"\n"
    if len(content) > _MOST_BYTES:
        raise ConfigError(f"A decision may take up {_MOST_BYTES:,} bytes. Shorten --comment.")
    signature = signatures.sign(content, key) if key else None
    path = folder_of(run) / f"{statement['decided']:%Y%m%dT%H%M%S.%f}Z_{statement['decision']}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    if signature:  # first, so that a signed decision is never seen unsigned
        disk.replace_bytes(_signature_of(path), signature)
    disk.replace_bytes(path, content)
    disk.sync_folder(path.parent)
    return Decision(path, content, statement)


def _read(path: Path) -> Decision | None:
    if not checksums.is_plain_file(path) or path.stat().st_size > _MOST_BYTES:
        return None
    content = path.read_bytes()
    try:
        return Decision(path, content, _adapter(Statement).validate_json(content, strict=True))
    except ValidationError:
        return None


def _signature_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.sig")
