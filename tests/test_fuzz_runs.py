"""A damaged decision or zip never passes for what it was, and never ends in a traceback."""

import json
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from costeval import ConfigError, DataError
from costeval.pipeline.verify import verify
from costeval.runs.store import overview
from costeval.runs.store.decisions import decide, decisions_on
from costeval.runs.store.folder import Run
from costeval.runs.store.packing import pack, unpacked
from costeval.runs.store.project import Project


@pytest.fixture
def run(project):
    return Run(project.publish("data: {source: d.csv, actual: y}\nmodels: A\noutputs: [csv]", "y,A\n1,2\n3,5\n"))


@pytest.fixture
def decision(run):
    return decide(run, "Reviewer")


@pytest.fixture
def packed(project, run, decision):
    return pack(run, project.folder / "run.zip").read_bytes()


FIELDS = ["decision", "project", "run", "digest", "by", "role", "comment", "decided"]
times = st.sampled_from(["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "2026-01-05T10:00:00", "2026-01-05"])
contents = times | st.sampled_from([None, 1, [], {}, "", "Approved", "rejected", "<script>", "\ud800", "\0\x1b[2J"])


@given(
    field=st.sampled_from([*FIELDS, "decided", "decided"]), content=contents, at=st.integers(0, 2000), cut=st.booleans()
)
def test_edited_decisions(project, run, decision, field, content, at, cut):
    text = json.dumps(json.loads(decision.content) | {field: content}).encode()
    decision.path.write_bytes(text[:at] + (b"" if cut else b"\xff" + text[at:]) if at < len(text) else text)
    found, verification = decisions_on(run), verify(run.folder)
    assert len(found.made + found.foreign + found.damaged) == 1
    assert bool(verification.unsigned) == bool(found.damaged)
    if at < len(text) or field in ("decision", "digest"):
        assert not found.is_approved
    overview.write_history(Project(project.folder / "out", "case"))
    assert "<script>" not in (run.folder.parent / "index.html").read_text(encoding="utf-8")


def members(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@given(
    edits=st.lists(st.tuples(st.integers(0, 10**6), st.sampled_from([0, 1, 8, 47, 128, 255])), min_size=1, max_size=3)
)
def test_a_damaged_zip_is_refused_or_holds_the_same_run(project, run, packed, edits):
    damaged, directory = bytearray(packed), packed.index(b"PK\x01\x02")
    for place, byte in edits:  # mostly in the directory at the end, where the structure is
        damaged[directory + place % (len(packed) - directory) if place % 4 else place % directory] = byte
    path = project.write("damaged.zip", bytes(damaged))
    with suppress(ConfigError, DataError):
        if not verify(path).differences:
            with unpacked(path) as received:
                assert members(received.folder) == members(run.folder)


@given(steps=st.lists(st.sampled_from(["decisions", "SHA256SUMS", "x.json", "é", " ", "..", "", None]), max_size=4))
def test_a_zip_with_one_more_member(project, run, packed, steps):
    path, name = project.write("more.zip", packed), "/".join(run.id if step is None else step for step in steps)
    with zipfile.ZipFile(path, "a") as archive:
        if name in archive.namelist() or name.endswith("/"):
            return
        archive.writestr(zipfile.ZipInfo(name), "{}")
    with suppress(DataError):
        found = verify(path)
        assert found.differences or found.unsigned, name
