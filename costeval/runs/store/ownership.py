"""Which config file a project's runs came from, so that two projects are never each other's history unnoticed."""

import os
from pathlib import Path, PureWindowsPath

from costeval.config.load import Config
from costeval.runs.store.folder import Run
from costeval.runs.store.manifest import Manifest, label_of
from costeval.runs.store.project import Project


def config_paths(run: Run) -> list[Path]:
    """Return where a run's config file may be now. There is no such place if the config was a dict."""
    files = run.manifest["config_files"]
    return [Path(os.path.realpath(home / files[0]["path"])) for home in run.homes if files]


def refuse_stranger(project: Project, config: Config) -> None:
    """Refuse a config that would take over another's folder only because of its file's name."""
    last = next(project.runs(by_writing=True), None)
    if last and not config.names_itself and not (_is_same_file(last, config) or _has_left(last, config)):
        raise config.spot.error(
            f"would write to {project.folder}, whose runs came from another config.\n"
            f"Give this project a `name` of its own. To carry on that history, write `name: {project.name}` in it."
        )


def config_change(project: Project, config: Config, manifest: Manifest) -> str | None:
    """Return a sentence saying that the project's last run came from another config file, if it did."""
    last = next(project.runs(by_writing=True), None)
    if last is None or _is_same_file(last, config) or _has_left(last, config):
        return None
    if _is_in_a_copy(last, config, manifest):
        return None
    was, now = _file_name(last) or "a dict in Python", config.path.name if config.path else "a dict in Python"
    if was == now and config.path:
        was, now = config_paths(last)[0].as_posix(), config.path.as_posix()
    return f"This run's config is {now}, but the project's last run, as of {last.id.as_of}, came from {was}."


def _file_name(run: Run) -> str | None:
    files = run.manifest["config_files"]
    return PureWindowsPath(files[0]["path"]).name if files else None  # which takes either kind of slash


def _is_same_file(run: Run, config: Config) -> bool:
    if config.path is None:
        return not config_paths(run)
    return Path(os.path.realpath(config.path)) in config_paths(run)


def _has_left(run: Run, config: Config) -> bool:
    """Return whether the checkout has moved: the file has the same name, and is no longer where it was."""
    has_same_name = config.path is not None and config.path.name == _file_name(run)
    return has_same_name and not any(map(os.path.exists, config_paths(run)))


def _is_in_a_copy(run: Run, config: Config, manifest: Manifest) -> bool:
    """Return whether the file is the run's own, name and content, in a second checkout.

    Outside git, only the inputs tell a copy from another project that was made from the same template.
    """
    if config.path is None or config.path.name != _file_name(run):
        return False
    checkout = _checkout_of(Path(os.path.realpath(config.path)))
    is_neighbour = checkout and any(path.exists() and _checkout_of(path) == checkout for path in config_paths(run))
    if not checkout and not _reads_the_same(run.manifest, manifest):
        return False
    return config.files[0][1] == run.manifest["config_files"][0]["sha256"] and not is_neighbour


def _reads_the_same(before: Manifest, now: Manifest) -> bool:
    """Return whether two runs read the same content, or else name only inputs outside the config's folder."""
    if [entry["sha256"] for entry in before["inputs"]] == [entry["sha256"] for entry in now["inputs"]]:
        return True
    labels = [label_of(entry) for entry in now["inputs"]]
    return all(label.startswith("../") or "://" in label or os.path.isabs(label) for label in labels)  # noqa: PTH117


def _checkout_of(path: Path) -> Path | None:
    return next((folder for folder in path.parents if os.path.exists(folder / ".git")), None)  # noqa: PTH110
