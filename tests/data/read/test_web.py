"""Files behind URLs, from a web server on loopback that serves no ranges."""

import hashlib
import io
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import pandas as pd
import pytest

from costeval import DataError, RunError

FRAME = pd.DataFrame({"id": [1, 2], "y": [10, 20], "A": [11, 23]})


@pytest.fixture
def server():
    """A server that answers each path in `answers` with its bytes or its status, and lists its requests."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            served.requests.append(self.headers)
            answer = served.answers.get(self.path.partition("?")[0], 404)
            self.send_response(answer if isinstance(answer, int) else 200)
            self.end_headers()
            self.wfile.write(b"" if isinstance(answer, int) else answer)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        served.answers, served.requests, served.url = {}, [], f"http://127.0.0.1:{served.server_port}"
        threading.Thread(target=served.serve_forever, args=(0.01,)).start()
        yield served
        served.shutdown()


@pytest.mark.parametrize("ending", ["csv", "parquet", "xlsx"])
def test_a_file_is_fetched_once(project, server, ending):
    getattr(FRAME, "to_excel" if ending == "xlsx" else f"to_{ending}")(content := io.BytesIO(), index=False)
    server.answers[f"/d.{ending}"] = content.getvalue()
    url = f"{server.url}/d.{ending}?country_code=DE"
    outcome = project.outcome(
        f"data: {{source: '{url}', actual: y, key: id}}\nmodels: [{{column: A, source: '{url}'}}]"
    )
    assert (outcome.results["scores"][0]["value"], len(server.requests)) == (2, 1)
    assert (outcome.inputs[0]["label"], outcome.inputs[0]["size"]) == (url, len(content.getvalue()))
    assert outcome.inputs[0]["sha256"] == hashlib.sha256(content.getvalue()).hexdigest()


@pytest.mark.parametrize(("status", "kind"), [(404, DataError), (403, DataError), (429, RunError), (503, RunError)])
def test_the_status_is_given(project, server, status, kind):
    server.answers["/d.csv"] = status
    message = project.refusal(kind, f"data: {{source: '{server.url}/d.csv?token=tok-4471', actual: y}}\nmodels: A")
    assert (f"HTTP {status}" in message, "4471" in message.replace(server.url, "")) == (True, False)


def test_the_users_own_options_are_kept(project, server, monkeypatch):
    monkeypatch.setitem(fsspec.config.conf, "http", {"client_kwargs": {"headers": {"X-Book": "motor"}}})
    server.answers["/d.csv"] = FRAME.to_csv().encode()
    assert project.values(f"data: {{source: '{server.url}/d.csv', actual: y}}\nmodels: A") == {"A": 2}
    assert server.requests[0]["X-Book"] == "motor"
