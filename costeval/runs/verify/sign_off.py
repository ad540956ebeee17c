"""Holding a run to a digest that someone has kept, and to the decisions that lie beside it."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from costeval.analysis.results.gates import has_failed
from costeval.errors import ConfigError, printable
from costeval.runs.store import signatures
from costeval.runs.store.decisions import Decision, decisions_on
from costeval.runs.store.folder import Run


def read_digest(given: str) -> str:
    """Return a digest's 64 digits, whether or not it was given with `sha256:` before them."""
    if found := re.fullmatch(r"(?:sha256:)?([0-9a-f]{64})", given.strip().lower()):
        return found[1]
    raise ConfigError(f'--digest must be the 64 digits that `run` printed, not "{printable(given, 80)}".')


@dataclass
class SignOff:
    lines: list[str] = field(default_factory=list)
    """Each decision, and whatever else there is to note."""
    faults: list[str] = field(default_factory=list)


def check_sign_off(run: Run, signers: Path | None) -> SignOff:
    """Describe a run's decisions. With `signers`, one of those must have approved it, and no one rejected it since."""
    decisions, found = decisions_on(run), SignOff(lines=alarms_of(run))
    found.faults += [f"{printable(path.name, 100)} cannot be read as a decision." for path in decisions.damaged]
    found.lines += [
        f"{printable(path.name, 100)} is a decision on another run or digest, and does not count."
        for path in decisions.foreign
    ]
    is_approved = was_withdrawn = False
    for decision in decisions.made:
        signer, proof = None, "unsigned"
        if decision.signature and not signatures.is_intact(decision.content, decision.signature):
            found.faults.append(f"{printable(decision.path.name, 100)} does not match its signature.")
            continue
        if decision.signature and signers is None:
            proof = "signed, by a key that only --signers can vouch for"
        elif decision.signature and signers:
            signer = signatures.signer(decision.content, decision.signature, signers)
            proof = (
                f"signed by {printable(signer, 100)}" if signer else "signed by a key that is not an allowed signer's"
            )
        found.lines.append(describe(decision, proof))
        if not decision.approves:
            is_approved, was_withdrawn = False, was_withdrawn or is_approved
        elif signer:
            is_approved = True
    if signers and not is_approved:
        found.faults.append(
            "The approval has been withdrawn by a later rejection."
            if was_withdrawn
            else f"The run has no approval that is signed by a key in the file {signers}."
        )
    return found


def alarms_of(run: Run) -> list[str]:
    """Return a line for each gate that did not pass, so that "approved" or "verified" is not taken for "passed"."""
    return [
        f"In this run, a gate {'failed' if has_failed(gate) else 'warned'}: {printable(gate['words'], 400)}"
        for gate in run.manifest["gates"]
        if not gate["passed"]
    ]


def describe(decision: Decision, proof: str) -> str:
    """Return a decision as a sentence, with what is known of its signature."""
    statement = decision.statement
    who = f"{statement['by']} ({statement['role']})" if statement["role"] else statement["by"]
    words = f"{statement['decision'].capitalize()} by {who} on {statement['decided']:%Y-%m-%d %H:%M %Z}, {proof}."
    return f"{words} Comment: {statement['comment']}" if statement["comment"] else words
