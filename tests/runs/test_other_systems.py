"""What Windows, macOS and network drives refuse, simulated here."""

import errno
import json
import ntpath
import os
import stat
from datetime import date
from pathlib import Path
from types import SimpleNamespace

import pytest

from costeval import RunError
from costeval.pipeline.verify import verify
from costeval.runs.store import changes, manifest
from costeval.runs.store.folder import Run

CONFIG = "data: {source: d.csv, actual: y}\nmodels: A\noutputs: []"


def run(project, day, config=CONFIG):
    return project.publish(config, "y,A\n1,2\n", as_of=date(2026, 6, day))


def test_a_link_to_a_folder_that_cannot_be_renamed_over(project, monkeypatch):
    replace = os.replace

    def as_on_windows(source, target):
        if Path(target).is_dir():
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    run(project, 1)
    assert run(project, 2) == (project.folder / "out/case/latest").resolve()


@pytest.mark.parametrize("code", [errno.EINVAL, errno.EACCES, errno.ENOTSUP])
def test_where_links_cannot_be_made_latest_still_leads_to_the_newest_run(project, monkeypatch, code):
    def refuse(*arguments, **options):
        raise OSError(code, "A required privilege is not held by the client")

    home = run(project, 1).parent
    with monkeypatch.context() as patch:
        patch.setattr(os, "symlink", refuse)
        newest = run(project, 2)
    assert (home / "latest.txt").read_text() == f"{newest.name}\n" and not os.path.lexists(home / "latest")
    assert [Run.at(path).folder for path in (home, home / "latest", home / "latest.txt")] == [newest] * 3
    assert verify(home / "latest.txt").worked_from == "inputs"
    assert run(project, 3) == (home / "latest").resolve() and not (home / "latest.txt").exists()


@pytest.mark.parametrize("code", [errno.EINVAL, errno.ENOTSUP, errno.EACCES, errno.EIO])
def test_a_mount_that_will_not_sync_a_folder(project, monkeypatch, code):
    def sync(handle):
        if stat.S_ISDIR(os.fstat(handle).st_mode):
            raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", sync)
    if code == errno.EIO:  # that is no refusal, but a disk that fails
        with pytest.raises(RunError, match="cannot be written"):
            run(project, 1)
    else:
        assert verify(run(project, 1)).worked_from == "inputs"


def test_a_manifest_s_paths_have_forward_slashes(monkeypatch):
    monkeypatch.setattr(manifest, "os", SimpleNamespace(path=ntpath, sep="\\"))
    assert manifest.relative(r"C:\models\motor", r"C:\reports\motor\run") == "../../../models/motor"
    assert manifest.relative(r"D:\models", r"C:\reports") is None


def test_backslashes_in_an_old_manifest_are_read_as_slashes(project, mend):
    project.write("parts/a.csv", "y,A\n1,2\n")
    config = CONFIG.replace("d.csv", "parts/*.csv")
    old = run(project, 1, config)
    written = json.loads((old / "manifest.json").read_bytes())
    written["inputs"][0]["label"] = "parts\\a.csv"
    (old / "manifest.json").write_text(json.dumps(written))
    mend(old)
    assert verify(old).worked_from == "inputs"
    assert changes.input_changes(Run(old).manifest, Run(run(project, 2, config)).manifest) == []
