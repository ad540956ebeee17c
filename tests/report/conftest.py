import shutil

import pytest

from tests.report import browsers


@pytest.fixture(scope="package")
def chromium(unavailable):
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        unavailable("no Chromium on PATH")
    with browsers.chromium(program) as tab:
        yield tab


@pytest.fixture(scope="package")
def firefox(unavailable, tmp_path_factory):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        unavailable("no Firefox on PATH")
    with browsers.firefox(program, tmp_path_factory.mktemp("firefox")) as tab:
        yield tab


@pytest.fixture(params=["chromium", "firefox"])
def tab(request):
    """A tab in each browser. Whatever is done in it, the page must not log, fail or ask for anything."""
    opened = request.getfixturevalue(request.param)
    yield opened
    assert opened.noise == []
