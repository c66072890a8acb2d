import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pg8000.native
import pytest

from brain.core.base.errors import Problem
from skills.postgres import session

PROGRAMS = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
pytestmark = pytest.mark.skipif(not PROGRAMS, reason="needs Debian's postgresql package")
PASSWORD = "p@ss/word-123"
TABLES = f"""
    CREATE TABLE people (id serial PRIMARY KEY, name text NOT NULL, system text, balance numeric(8, 2));
    CREATE SCHEMA shop;
    CREATE TABLE shop."Orders" (id int, person int REFERENCES people);
    CREATE INDEX by_person ON shop."Orders" (person);
    COMMENT ON COLUMN shop."Orders".person IS 'Who pays';
    INSERT INTO people (name, balance) VALUES ('Zoë, "Z"', 1.50), ('O''Neil', NULL);
    CREATE ROLE writer LOGIN PASSWORD '{PASSWORD}' IN ROLE pg_read_all_data, pg_write_all_data;
    CREATE ROLE filer LOGIN PASSWORD '{PASSWORD}' NOINHERIT IN ROLE pg_read_server_files;
"""


@pytest.fixture(scope="module")
def url():
    """The address of a new server, for a user."""
    options = {"user": None if os.geteuid() else "postgres", "cwd": "/", "check": True, "capture_output": True}
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
        spare.close()
        if options["user"]:
            shutil.chown(folder, "postgres")
        subprocess.run([PROGRAMS, "-D", folder, "-U", "boss", "-E", "UTF8", "--no-locale", "--no-sync"], **options)
        Path(folder, "pg_hba.conf").write_text("host all boss 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 md5\n")
        control = [PROGRAMS.with_name("pg_ctl"), "-D", folder, "-l", f"{folder}/log"]
        subprocess.run([*control, "-o", f"-F -h 127.0.0.1 -p {port} -k ''", "start"], **options)
        try:
            with pg8000.native.Connection("boss", "127.0.0.1", "postgres", port) as connection:
                connection.run(TABLES)
            yield lambda user: f"postgresql://{user}@127.0.0.1:{port}/postgres"
        finally:
            subprocess.run([*control, "-m", "immediate", "stop"], **options)


async def test_a_reader_is_not_asked_and_an_administrator_is(stopped, url):
    settings = stopped.home / ".env"
    settings.write_text(f"POSTGRES_URL={url('writer')}\nPOSTGRES_PASSWORD={PASSWORD}\n")
    await stopped.start()
    chat = stopped.chat()
    assert 'shop."Orders" (id integer, person integer)' in await chat.use("postgres_schema")
    table = await chat.use("postgres_schema", table="orders")
    assert all(part in table for part in ("Who pays", "REFERENCES people(id)", "by_person"))
    rows = await chat.use("postgres_query", sql="select name, system, balance from people order by id;")
    assert 'name,system,balance\n"Zoë, ""Z""",NULL,1.50\nO\'Neil,NULL,NULL\n(Rows: 2.)' in rows
    assert "Rows: 0" in await chat.use(
        "postgres_query", sql="select * from people where name = $1", parameters=["' or ''='"]
    )

    settings.write_text(f"POSTGRES_URL={url('boss')}\n")
    assert "Rows: 1" in await chat.use("postgres_query", sql="select 1", answer="once")
    assert any("database administrator" in text for text in chat.texts())


def test_limits_and_errors(url):
    login = (url("writer:p%40ss%2Fword-123"), "")
    many = session.query(login, "select generate_series(1, 1000000000) n", [], 2, 5)
    assert many.startswith("n\n1\n2\n(Rows: 2. There are more")
    assert "Seq Scan" in session.query(login, "EXPLAIN select * from people where id + 1 = $1", [2], 9, 5)
    assert "(9,000 characters)" in session.query(login, "select repeat('x', 9000)", [], 9, 5)
    assert session.schema(login, "nowhere", "") == "No tables."
    with pytest.raises(Problem, match="statement timeout"):
        session.query(login, "select pg_sleep(20)", [], 9, 0.1)
    with pytest.raises(Problem, match=r"password authentication failed.*POSTGRES_PASSWORD"):
        session.schema((url("writer"), "wrong"), "", "")
    with pytest.raises(Problem, match="refuses SSL"):
        session.schema((url("writer") + "?sslmode=verify-full", PASSWORD), "", "")


def test_nothing_is_changed_even_by_an_administrator(url):
    login = (url("boss"), "")
    for sql in (
        "delete from people",
        "select 1; commit; delete from people",
        "show all; commit; delete from people",
        "with gone as (delete from people returning 1) select * from gone",
        "explain analyze delete from people",
        "select nextval('people_id_seq')",
        "copy people to stdout",
        "do $$ begin end $$",
    ):
        with pytest.raises(Problem, match="PostgreSQL refused"):
            session.query(login, sql, [], 9, 5)
    assert session.query(login, "select count(*) from people", [], 9, 5).startswith("count\n2\n")


def test_what_a_read_only_transaction_does_not_contain_is_recognised(url):
    login = (url("writer"), PASSWORD)
    assert session.risk(login, "select system, random(), now(), pg_total_relation_size('people') from people") == ""
    assert "pg_terminate_backend" in session.risk(login, 'select PG_CATALOG."pg_terminate_backend"/**/(0)')
    assert "query_to_xml" in session.risk(login, "select Query_To_Xml('select ' || '1', true, true, '')")
    assert "escapes" in session.risk(login, r'select U&"\006Eow"()')
    assert "administrator" in session.risk((url("filer"), PASSWORD), "select 1")
