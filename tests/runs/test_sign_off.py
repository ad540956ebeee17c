"""Decisions, their signatures, and zips of runs."""

import json
import shutil
import stat
import subprocess
import zipfile
from datetime import date

import pytest

from costeval import ConfigError, DataError
from costeval.pipeline.verify import Demands, verify
from costeval.runs.store.decisions import decide
from costeval.runs.store.folder import Run
from costeval.runs.store.packing import pack

CONFIG = "data: {source: d.csv, actual: y}\nmodels: A\noutputs: [csv, ledger]"
ROWS = "y,A\n1,2\n3,5\n"


@pytest.fixture(scope="module")
def keys(tmp_path_factory, unavailable):
    """A folder with the keys `reviewer` and `stranger`, and the file `signers`, which allows the first."""
    if not shutil.which("ssh-keygen"):
        unavailable("OpenSSH's ssh-keygen is not installed")
    folder = tmp_path_factory.mktemp("keys")
    for name in ("reviewer", "stranger"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
    (folder / "signers").write_text(f"risk@example.org {(folder / 'reviewer.pub').read_text()}")
    return folder


@pytest.fixture
def run(project):
    return Run(project.publish(CONFIG, ROWS))


def faults(run, keys):
    return " ".join(verify(run.folder, demands=Demands(signers=keys / "signers")).unsigned)


def test_signed_packed_and_checked_by_someone_else(project, run, keys, tmp_path_factory):
    files = {path: path.read_bytes() for path in run.folder.iterdir()}
    options = ["--by", "Model risk", "--role", "Second line", "--comment", "Fit for <b>use</b>"]
    assert project.command("sign", "out/case/latest", *options, "--key", keys / "reviewer").returncode == 0
    assert {path: path.read_bytes() for path in run.folder.iterdir()} == files
    for page in ("out/index.html", "out/case/index.html"):
        text = (project.folder / page).read_text("utf-8")
        assert "Approved" in text and "Fit for &lt;b&gt;use" in text
    there = tmp_path_factory.mktemp("there")
    assert project.command("pack", "out/case", "--out", there / "run.zip").returncode == 0

    zipfile.ZipFile(there / "run.zip").extractall(there)
    (statement,) = (there / "decisions" / run.id).glob("*.json")
    assert json.loads(statement.read_bytes())["digest"] == f"sha256:{run.digest}"
    command = ["ssh-keygen", "-Y", "verify", "-f", keys / "signers", "-I", "risk@example.org", "-n", "costeval"]
    assert subprocess.run([*command, "-s", f"{statement}.sig"], input=statement.read_bytes()).returncode == 0

    demands = ["--digest", f"sha256:{run.digest}", "--signers", keys / "signers", "--strict"]
    done = project.command("verify", there / "run.zip", *demands)
    assert (done.returncode, "signed by risk@example.org" in done.stdout) == (0, True)
    assert done.stdout.endswith("is verified. Its figures came from the inputs.\n")
    decide(run, "Audit", reject=True)
    done = project.command("verify", run.folder, *demands)
    assert (done.returncode, "withdrawn by a later rejection" in done.stdout) == (1, True)


def test_only_an_allowed_signer_s_approval_will_do(run, keys):
    assert "no approval" in faults(run, keys)
    decide(run, "Model risk")
    decide(run, "Model risk", key=keys / "stranger")
    assert "no approval" in faults(run, keys)
    assert [line.rpartition(", ")[2] for line in verify(run.folder).confirmed if "Approved" in line][:1] == [
        "unsigned."
    ]
    decide(run, "Model risk", reject=True, key=keys / "reviewer")
    assert "no approval" in faults(run, keys)
    decide(run, "Model risk", key=keys / "reviewer")
    assert faults(run, keys) == ""


@pytest.mark.parametrize(
    ("old", "new"), [("Only for motor", "For everything"), ('"approved"', '"approved",'), ("{", " {")]
)
def test_an_edited_decision_fails(run, keys, old, new):
    path = decide(run, "Model risk", comment="Only for motor", key=keys / "reviewer").path
    path.write_text(path.read_text().replace(old, new))
    assert "no approval" in faults(run, keys) and path.name in verify(run.folder).unsigned[0]


def test_a_decision_copied_from_another_run_fails(project, run, keys):
    folder = decide(run, "Model risk", key=keys / "reviewer").path.parent
    other = Run(project.publish(CONFIG, ROWS, as_of=date(2026, 7, 1)))
    shutil.copytree(folder, folder.with_name(other.folder.name))
    assert "no approval" in faults(other, keys) and faults(run, keys) == ""


@pytest.mark.parametrize("spelling", ["{}\r\n", "\ufeff{}\n", "# Second line\n\n{}", "audit@example.org,{}\n"])
def test_allowed_signers_as_people_save_them(project, run, keys, spelling):
    decide(run, "Model risk", key=keys / "reviewer")
    signers = project.write("my signers.txt", spelling.format((keys / "signers").read_text().strip()))
    assert verify(run.folder, demands=Demands(signers=signers)).unsigned == []


def test_what_cannot_be_signed(project, run, keys):
    with pytest.raises(ConfigError, match="cannot sign with this key"):
        decide(run, "Model risk", key=keys / "absent")
    with pytest.raises(ConfigError, match="must name who"):
        decide(run, " ")
    (run.folder / "rankings.csv").write_text("A is best")
    for action in (lambda: decide(run, "Model risk"), lambda: pack(run, project.folder)):
        with pytest.raises(DataError, match="does not match its checksum"):
            action()
    assert not (run.folder.parent / "decisions").exists()


def test_the_digest(run):
    assert verify(run.folder, demands=Demands(run.digest.upper())).worked_from == "inputs"
    assert "not the digest given" in verify(run.folder, demands=Demands("0" * 64)).differences[0]
    with pytest.raises(ConfigError, match="64 digits"):
        verify(run.folder, demands=Demands(""))


def test_strict_takes_no_ledger(project, run):
    project.write("d.csv", ROWS.replace("5", "6"))
    assert verify(run.folder).worked_from == "ledger"
    assert verify(run.folder, demands=Demands(strict=True)).differences == ["d.csv has changed since the run."]
    (project.folder / "d.csv").unlink()
    found = verify(run.folder, demands=Demands(strict=True))
    assert (found.differences, found.unchecked[0]) == ([], "d.csv: no such file.")


def test_what_a_desktop_leaves_is_noted_and_passes(project, run):
    for name in (".DS_Store", "Thumbs.db", "desktop.ini", "._results.json", "~$results.xlsx", ".~lock.rankings.csv#"):
        (run.folder / name).write_text("x")
    found = verify(run.folder)
    assert found.worked_from == "inputs" and sum("left by a desktop" in line for line in found.confirmed) == 6
    assert not any("DS_Store" in name for name in zipfile.ZipFile(pack(run, project.folder)).namelist())


def test_pack_overwrites_only_its_own(project, run):
    assert pack(run, project.folder) == pack(run, project.folder)
    for target in (project.folder / "d.csv", run.folder / "run.zip"):
        with pytest.raises(ConfigError, match="another --out"):
            pack(run, target)


def with_member(project, run, member, content=b"x", method=zipfile.ZIP_DEFLATED):
    path = pack(run, project.folder / "run.zip")
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(member, content, method)
    return path


@pytest.mark.parametrize(
    "name", ["../escaped", "a/../../escaped", "{folder}/escaped", "..\\escaped", "C:escaped", "a/NUL"]
)
def test_a_zip_cannot_write_outside_its_scratch_folder(project, run, monkeypatch, name):
    (scratch := project.folder / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    with pytest.raises(DataError, match="could lead outside"):
        verify(with_member(project, run, name.format(folder=project.folder)))
    assert list(project.folder.rglob("*escaped")) == list(scratch.iterdir()) == []


def test_nor_hold_a_link(project, run):
    link = zipfile.ZipInfo(f"{run.id}/link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with pytest.raises(DataError, match="is a link"):
        verify(with_member(project, run, link, b"../../d.csv"))


def test_nor_unpack_past_its_limit(project, run, monkeypatch):
    monkeypatch.setattr("costeval.runs.store.packing.BYTES_AT_ANY_RATIO", 1000)
    path = with_member(project, run, "zeros", bytes(5_000_000))
    with pytest.raises(DataError, match="would unpack to 5,0"):
        verify(path)
    # The same, with the size in its table of contents understated.
    path.write_bytes(path.read_bytes().replace((5_000_000).to_bytes(4, "little"), (5).to_bytes(4, "little")))
    with pytest.raises(DataError, match="cannot be read as a zip"):
        verify(path)


def test_a_zip_holds_one_run_and_nothing_else(project, run):
    assert verify(with_member(project, run, "report.html")).differences == [
        "report.html is in the zip, but is no part of the run."
    ]
    with pytest.raises(DataError, match="cannot be read as a zip"):
        verify(project.write("empty.zip", ""))


def test_a_zip_that_a_desktop_has_made_again(project, run):
    with zipfile.ZipFile(project.folder / "again.zip", "w") as archive:
        archive.mkdir("Review")
        archive.writestr("__MACOSX/Review/._results.json", "x")
        for path in run.folder.iterdir():
            archive.write(path, f"Review/{path.name}")
    assert verify(project.folder / "again.zip").worked_from == "inputs"


def test_whoever_signs_or_verifies_is_told_of_the_alarms(project):
    gates = "\ngates: [{check: score, model: A, at_most: 1}, {check: score, model: A, at_most: 9}]"
    folder = project.publish(CONFIG + gates, ROWS)
    signed = project.command("sign", folder, "--by", "Risk").stdout.splitlines()
    [alarm] = [line for line in signed if line.startswith("In this run, a gate ")]
    assert "failed: A's mae is 1.5" in alarm
    assert alarm in verify(folder).confirmed
