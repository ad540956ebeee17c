"""Databases and object stores, each a real server on loopback."""

import os
import socket
import sqlite3
import subprocess
import sys
import uuid

import pandas as pd
import pytest
import sqlalchemy as sa

from costeval import ConfigError, DataError, RunError

FRAME = pd.DataFrame({"id": [1, 2], "day": pd.to_datetime(["2026-01-05", "2026-02-03"]), "y": [10, 20], "A": [8.5, 22]})


def config(source):
    return f"data:\n  source: {source}\n  actual: y\n  key: id\nmodels: A\ntime: day"


def query(url, text):
    return config(f'{{url: "{url}", query: "{text}"}}')


@pytest.fixture
def closed_port():
    with socket.socket() as held:  # bound but not listening, so nothing else can be there
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def postgres(unavailable):
    reason = "no PostgreSQL server: set COSTEVAL_TEST_POSTGRES to the URL of one that tests may write to"
    return os.environ.get("COSTEVAL_TEST_POSTGRES") or unavailable(reason)


@pytest.fixture
def mariadb(unavailable):
    reason = "no MariaDB server: set COSTEVAL_TEST_MARIADB to the URL of one that tests may write to"
    return os.environ.get("COSTEVAL_TEST_MARIADB") or unavailable(reason)


@pytest.fixture(params=["sqlite", "duckdb", "postgresql", "psycopg", "pg8000", "mariadb"])
def database(request, project):
    """A URL, the name of a table with FRAME in it, and an engine that may write."""
    if request.param in ("sqlite", "duckdb"):
        url = f"{request.param}:///{project.folder / 'my data.db'}"
    elif request.param in ("psycopg", "pg8000"):
        url = request.getfixturevalue("postgres").replace("postgresql:", f"postgresql+{request.param}:")
    else:
        url = request.getfixturevalue("postgres" if request.param == "postgresql" else "mariadb")
    engine, table = sa.create_engine(url, poolclass=sa.NullPool), f"t{uuid.uuid4().hex}"
    with engine.begin() as connection:
        connection.exec_driver_sql(f"create table {table} (id integer, day date, y bigint, A decimal(10, 2))")
        connection.exec_driver_sql(f"insert into {table} values (1, '2026-01-05', 10, 8.5), (2, '2026-02-03', 20, 22)")
    yield url.replace(f"/{project.folder}", ""), table, engine
    with engine.begin() as connection:
        connection.exec_driver_sql(f"drop table {table}")


def count_rows(engine, table):
    with engine.connect() as connection:
        return connection.exec_driver_sql(f"select count(*) from {table}").scalar()


def test_a_query(project, database, monkeypatch):
    url, table, _ = database
    monkeypatch.setenv("TABLE", table)
    monkeypatch.setenv("WORD", "x' or 'a' = 'a")
    text = query(url, "select * from ${TABLE} where 'a:b; into' like 'a%' and not 'y' = '${WORD}';")
    outcome = project.outcome(text)
    assert outcome.results["scores"][0]["total"] == 3.5
    assert [period["period"] for period in outcome.results["periods"]] == ["2026-01-05", "2026-02-03"]
    assert (outcome.inputs[0]["kind"], outcome.inputs[0]["rows"]) == ("query", 2)
    assert "could change the query" in project.refusal(ConfigError, query(url, "select * from ${WORD}"))


@pytest.mark.parametrize("database", ["sqlite", "postgresql"], indirect=True)
def test_many_rows_are_numbered_in_order(project, database):
    counting = "with recursive n(id) as (select 1 union all select id + 1 from n where id < 70000)"
    text = query(database[0], f"{counting} select id, 1 as day, nullif(id, 69999) as y, 0 as a from n order by id")
    assert "(1 of 70,000 rows)\n  row 69999 " in project.refusal(DataError, text)


def test_nothing_is_written(project, database):
    url, table, engine = database
    for statement in (
        f"delete from {table} returning *",
        f"select * from {table}; delete from {table}",
        f"with gone as (delete from {table} returning *) select * from gone",
        f"select * into copied from {table}",
    ):
        assert "never writes" in project.refusal(ConfigError, query(url, statement))
    assert count_rows(engine, table) == 2


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_a_function_cannot_write_either(project, database):
    url, table, engine = database
    with engine.begin() as connection:
        connection.exec_driver_sql(
            f"create function f{table}() returns int as 'delete from {table}; select 1' language sql"
        )
    assert "read-only" in project.refusal(DataError, query(url, f"select *, f{table}() from {table}"))
    assert count_rows(engine, table) == 2


def test_a_wrong_or_empty_query_is_bad_data(project, database):
    url, table, _ = database
    assert "nowhere" in project.refusal(DataError, query(url, "select * from nowhere"))
    assert "nothing" in project.refusal(DataError, query(url, f"select nothing from {table}"))
    assert "no rows" in project.refusal(DataError, query(url, f"select * from {table} where 1 = 0"))


@pytest.mark.parametrize(
    ("database", "extra"),
    [
        ("mariadb", "1 as `insert into`, 'it\\\\'s; into' as b # don't; delete from it\\n"),
        ("sqlite", "1 as [insert into], 2 as `a; b`"),
        ("postgresql", "$$it's; into$$ as e, $q$ $$; $q$ as b, E'\\\\'; into' as c, 1 # 2 as d /* /* */ into */"),
        ("duckdb", "$$it's; into$$ as e"),
    ],
    indirect=["database"],
)
def test_each_dialects_quotes_and_comments(project, database, extra):
    url, table, _ = database
    assert project.values(query(url, f"select id, day, y, A, {extra} from {table}; -- done")) == {"A": 1.75}


@pytest.mark.parametrize(
    ("database", "instant"),
    [
        *((name, "timestamptz '2026-02-01 08:00:00+09'") for name in ("postgresql", "pg8000", "duckdb")),
        ("mariadb", "from_unixtime(1769900400)"),
    ],
    indirect=["database"],
)
def test_instants_are_read_in_utc(project, database, instant, monkeypatch):
    monkeypatch.setenv("PGTZ", "Asia/Tokyo")
    results = project.results(query(database[0], f"select 1 as id, {instant} as day, 1 as y, 2 as a"))
    assert results["periods"][0]["period"].startswith("2026-01-31 23:00")


def test_no_piece_of_a_variable_comes_back_in_an_error(project, database, monkeypatch):
    monkeypatch.setenv("TOKEN", token := "".join(f"Zq{n}x" for n in range(30)))
    for text in ("select 1 from from '${TOKEN}'", "select '${TOKEN}', nothing", "select ${TOKEN}"):
        message = project.refusal(DataError, query(database[0], text))
        assert not any(token[at : at + 6].lower() in message.lower() for at in range(len(token) - 6)), message


@pytest.mark.parametrize("database", ["duckdb"], indirect=True)
def test_a_duckdb_file_is_opened_read_only(project, database):
    url, table, engine = database
    with engine.begin() as connection:
        connection.exec_driver_sql("create sequence counter")
    assert "read-only" in project.refusal(DataError, query(url, f"select *, nextval('counter') from {table}"))
    assert "no such database file" in project.refusal(DataError, query("duckdb:///gone.db", "select 1"))
    assert not (project.folder / "gone.db").exists()


EVERY_TYPE = """
    select i as id, current_date - 9 * i as day, i::int2 as y, i / 7.0::float4 as a, (i / 7.0)::float4 as narrow,
        nullif(i % 5, 0) / 3.0 as share, nullif(i % 3, 0) * 12345678901234567::numeric as long_id, null::int as nothing,
        nullif(i % 3, 0) = 1 as flag, nullif(i % 4, 1)::text as label, 'é'::char(2) as code, nullif(i % 9, 0) as gaps,
        timestamp '2026-01-01' + nullif(i % 11, 0) * interval '12 hours' as noon, i / 3.0 as third,
        timestamptz '2026-01-01 00:00+02' + nullif(i % 7, 0) * interval '0.5 seconds' as instant,
        date '0900-01-01' + nullif(i % 7, 0) as early
    from generate_series(1, 17001) as i
"""


def test_adbc_gives_the_digest_that_another_driver_gives(project, postgres, monkeypatch):
    text = " ".join(EVERY_TYPE.split())
    other = project.outcome(query(postgres.replace("postgresql:", "postgresql+psycopg:"), text))
    assert project.values(query(postgres, "select 1 id, 1 as day, 2 y, 3 a, 4::money as other_type")) == {"A": 1}
    monkeypatch.delattr(sa, "create_engine")
    direct = project.outcome(query(postgres, text))
    assert (direct.inputs[0]["sha256"], direct.results) == (other.inputs[0]["sha256"], other.results)
    for wrong, words in (("'infinity'::date", "infinity"), ("1 / (5 - i)", "failed: division by zero")):
        assert words in project.refusal(DataError, query(postgres, f"select {wrong} from generate_series(1, 9) i"))
    ending = "select pg_terminate_backend(pg_backend_pid()), pg_sleep(1)::text"
    assert "failed" in project.refusal(RunError, query(postgres, ending))


def test_sqlite_cells_of_any_type(project):
    with sqlite3.connect(project.folder / "d.db") as connection:
        connection.executescript(
            "create table t (id, day, y, A); insert into t values "
            "(9007199254740993, 1, '10', 8.5), (9007199254740992, 2, 20, '22'), ('x', 3, 1, 1)"
        )
    connection.close()
    assert project.values(query("sqlite:///d.db", "select * from t"), field="total") == {"A": 3.5}
    assert "no such database file" in project.refusal(DataError, query("sqlite:///gone.db", "select 1"))
    assert not (project.folder / "gone.db").exists()


def test_a_database_that_is_down(project, closed_port, monkeypatch):
    monkeypatch.setenv("DB_LOGIN", "hunter2@/x")
    for login in ("me:hunter2", "me:${DB_LOGIN}", "me@example.com:hunter2"):
        message = project.refusal(RunError, query(f"postgresql://{login}@127.0.0.1:{closed_port}/db", "select 1"))
        assert "refused" in message
        assert "hunter2" not in message


@pytest.mark.parametrize(
    ("module", "source", "extra"),
    [("sqlalchemy", "{url: 'sqlite:///d.db', query: select 1}", "sql"), ("s3fs", "s3://bucket/d.csv", "s3")],
)
def test_a_missing_extra_gets_its_command(project, module, source, extra):
    hide = f"import sys; sys.modules['{module}'] = None; from costeval.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", hide, "check", project.config(config(source))], capture_output=True, text=True
    )
    assert (done.returncode, f'pip install ".[{extra}]"' in done.stderr) == (4, True)


def s3_environment(port):
    return {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "not-a-real-secret",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def test_an_object_store(project):
    import boto3
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        env = s3_environment(server.get_host_and_port()[1])
        store = boto3.client(
            "s3", "us-east-1", endpoint_url=env["AWS_ENDPOINT_URL"], aws_access_key_id="test", aws_secret_access_key="x"
        )
        store.create_bucket(Bucket="bucket")
        store.put_object(Bucket="bucket", Key="in/a.csv", Body=FRAME[:1].to_csv().encode())
        store.put_object(Bucket="bucket", Key="in/b.parquet", Body=FRAME[1:].to_parquet())
        store.put_object(Bucket="bucket", Key="in/_SUCCESS", Body=b"")
        project.config(config("s3://bucket/in/*"))
        project.config(config("s3://bucket/in"), name="folder.yaml")
        project.config(config("s3://bucket/gone.csv"), name="gone.yaml")
        done = project.command("run", "case.yaml", "folder.yaml", "gone.yaml", "--json", "--set", "outputs=[]", env=env)
    finally:
        server.stop()
    assert sum('"total":3.5' in line for line in done.stdout.splitlines()) == 2
    assert (done.returncode, "s3://bucket/gone.csv: no such file" in done.stderr) == (3, True)


def test_an_object_store_that_is_down(project, closed_port):
    project.config(config("s3://bucket/d.csv"))
    done = project.command("check", "case.yaml", env=s3_environment(closed_port))
    assert (done.returncode, "Could not connect" in done.stderr) == (4, True)


def test_no_secret_reaches_any_output(project, postgres):
    url = sa.make_url(postgres)
    secret = url.password or "pw-9f3k2"
    with_password = url.set(password=secret).render_as_string(hide_password=False)
    text = "select 1 as id, '2026-01-05' as day, 10 as y, 8 as \\\"A\\\""
    outputs = "\noutputs: [html, csv, xlsx, ledger]"
    project.config(query(with_password, text) + outputs, name="typed.yaml")
    project.config(query(with_password.replace(secret, "${LOGIN}"), text) + outputs, name="variable.yaml")
    project.config(query(with_password, "select nothing"), name="broken.yaml")
    runs = [
        project.command("run", "typed.yaml", "variable.yaml", "broken.yaml", env={"LOGIN": secret}),
        project.command("run", "typed.yaml", "--set", f"data.source.url={with_password}?application_name=x"),
        project.command("verify", "reports/variable", "--connect", env={"LOGIN": secret}),
        project.command("diff", "reports/typed", "reports/variable", "--json"),
    ]
    assert [done.returncode for done in runs] == [3, 0, 0, 0]
    files = [path.read_bytes() for path in (project.folder / "reports").rglob("*") if path.is_file()]
    assert secret not in "".join(done.stdout + done.stderr for done in runs)
    assert secret.encode() not in b"".join(files)
