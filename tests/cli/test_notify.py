"""Notifications, sent through Apprise to listeners on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from costeval.pipeline.verify import verify

TOKEN = "Zq7Token9x"
BASE = "data: {source: d.csv, actual: y, key: id}\nmodels: A\noutputs: []\n"
ROWS = "id,y,A\nPX-77123,10,13\n"
GATE = "gates: [{check: score, model: A, at_most: 1%s}]\n"


class Listener(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.messages, self.status, self.url = [], 200, f"json://127.0.0.1:{self.server_port}/{TOKEN}"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.messages.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def listener(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Listener() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def everything_written(project):
    return " ".join(path.read_text("utf-8") for path in (project.folder / "out").rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("gates", "on", "kind"),
    [
        (GATE % "", "failed", "failure"),
        (GATE % "", "warned", None),
        (GATE % ", level: warn", "failed", None),
        (GATE % ", level: warn", "[failed, warned]", "warning"),
        ("", "[failed, warned]", None),
        ("", "always", "success"),
    ],
)
def test_a_message_is_sent_when_it_is_due(project, run, listener, gates, on, kind):
    project.config(f"{BASE}{gates}notify: {{to: '{listener.url}', on: {on}}}", ROWS)
    ran = run()
    assert ran.code == (1 if gates == GATE % "" else 0)
    assert [message["type"] for message in listener.messages] == ([kind] if kind else [])
    for message in listener.messages:
        assert ran.lines[0]["verdict"][0] in message["message"]
        assert ("A's mae is 3.000; the limit is 1." in message["message"]) == bool(gates)


@pytest.mark.parametrize("where", ["config", "override", "variable"])
def test_the_url_is_never_stored_and_only_run_reads_it(project, run, listener, monkeypatch, where):
    monkeypatch.setenv("ALERT_URL", listener.url)
    to = {"config": listener.url, "override": "x://y", "variable": "${ALERT_URL}"}[where]
    project.config(f"{BASE.replace('[]', 'html')}notify: {{to: '{to}', on: always}}", ROWS)
    ran = run(overrides=[f"notify.to={listener.url}"] if where == "override" else [])
    assert ran.code == 0 and TOKEN not in everything_written(project) + ran.stderr + str(listener.messages)
    assert ("json://***" in everything_written(project)) == (where != "variable")
    monkeypatch.delenv("ALERT_URL")
    assert verify(project.folder / "out/case").worked_from == "inputs"
    assert project.results((project.folder / "case.yaml").read_text()) and len(listener.messages) == 1


def test_a_failure_is_reported_without_its_row(project, run, listener):
    project.config(f"{BASE}notify: {{to: '{listener.url}'}}", ROWS.replace("13", "Smith"))
    assert run().code == 3
    (message,) = listener.messages
    assert message["title"] == "case: bad data" and "line 2" in message["message"]
    assert "PX-77123" not in str(message) and "Smith" not in str(message)


def test_so_is_a_config_that_is_wrong_elsewhere(project, run, listener):
    project.config(f"{BASE}notify: {{to: '{listener.url}'}}\nsumary: total", ROWS)
    assert run().code == 2 and 'Did you mean "summary"' in listener.messages[0]["message"]


@pytest.mark.parametrize(
    ("form", "due"), [("html", "&lt;b&gt;*x*&lt;/b&gt;"), ("markdown", r"\*x\*"), ("text", "<b>*x*</b>")]
)
def test_labels_stay_text(project, run, listener, form, due):
    name = "<b>*x*</b> @everyone <!channel>"
    config = BASE.replace("models: A", f"title: '{name}'\nmodels: {{name: '{name}', column: A}}")
    project.config(f"{config}name: '[x] y'\nnotify: {{to: '{listener.url}?format={form}', on: always}}", ROWS)
    assert run().code == 0
    title, text = listener.messages[0]["title"], listener.messages[0]["message"]
    assert due in text and "@everyone" not in text and "<!channel" not in text and title == "x  y: done"


@pytest.mark.parametrize(("gates", "code"), [("", 4), (GATE % "", 1)])
@pytest.mark.parametrize("trouble", ["refuses", "is down", "unknown", "unset"])
def test_a_message_that_is_not_delivered_loses_no_run(project, run, listener, trouble, gates, code):
    listener.status = 500
    with socket.socket() as closed:  # bound, so that the port is ours, but not listening
        closed.bind(("127.0.0.1", 0))
        to = {
            "refuses": listener.url,
            "is down": f"json://127.0.0.1:{closed.getsockname()[1]}/{TOKEN}",
            "unknown": f"nosuchservice://{TOKEN}",
            "unset": "${NO_SUCH_VARIABLE}",
        }[trouble]
        project.config(f"{BASE}{gates}notify: {{to: '{to}', on: always}}", ROWS)
        ran = run()
    assert (ran.code, ran.lines[0]["run"]["exit_code"], TOKEN in ran.stderr) == (code, code, False)
    assert "was not delivered" in ran.lines[0]["run"]["failure"] and ran.lines[0]["scores"]
    assert verify(project.folder / "out/case").worked_from == "inputs"


def test_a_listener_that_hangs_is_waited_for_once_and_holds_up_no_other(project, run, listener, monkeypatch):
    monkeypatch.setattr("costeval.cli.notify.SECONDS_TO_DELIVER", 1.5)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        to = [f"json://127.0.0.1:{silent.getsockname()[1]}/?rto=600", listener.url]
        for name in ("one", "two"):
            project.config(f"{BASE}notify: {{to: {to}, on: always}}", ROWS, name=f"{name}.yaml")
        first, second = (line["run"] for line in run("one.yaml", "two.yaml").lines)
    assert "did not answer within" in first["failure"] and "earlier in this batch" in second["failure"]
    assert len(listener.messages) == 2 and first["folder"] and second["folder"]


def test_nor_does_it_keep_the_process_alive(project):
    program = (
        "import costeval.cli as c, costeval.cli.notify as n; n.SECONDS_TO_DELIVER = 1; c.main(['run', 'case.yaml'])"
    )
    with socket.create_server(("127.0.0.1", 0)) as silent:
        project.config(f"{BASE}notify: {{to: 'json://127.0.0.1:{silent.getsockname()[1]}/?rto=600', on: always}}", ROWS)
        environment = os.environ | {"no_proxy": "127.0.0.1"}
        done = subprocess.run([sys.executable, "-c", program], cwd=project.folder, env=environment, timeout=120)
    assert done.returncode == 4 and (project.folder / "reports/case/latest/results.json").exists()


def test_a_run_that_a_scheduler_stops_is_reported(project, listener):
    project.config(f"{BASE}notify: {{to: '{listener.url}'}}", ROWS)
    program = (
        "import signal, costeval.cli as cli, costeval.cli.batch as batch;"
        "batch.publish = lambda *arguments: signal.raise_signal(signal.SIGTERM);"
        "cli.main(['run', 'case.yaml', '--json'])"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=project.folder, env=os.environ, capture_output=True)
    assert done.returncode == json.loads(done.stdout)["run"]["exit_code"] == 128 + signal.SIGTERM
    assert listener.messages[0]["title"] == "case: stopped"
