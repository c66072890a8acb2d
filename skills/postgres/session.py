"""Runs in a worker: one connection for each call, in a read-only transaction that is never committed."""

import contextlib
import csv
import io
import re
import ssl
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import pg8000.native  # type: ignore[import-untyped]

from brain.core.base.errors import Problem

LONGEST_CELL = 2000
MOST_TABLES = 300
# Roles whose mere SELECT can read the server's files and password hashes, or end other people's sessions.
_POWERFUL = """SELECT 1 FROM pg_catalog.pg_roles WHERE pg_catalog.pg_has_role(session_user, oid, 'MEMBER')
    AND (rolsuper OR rolreplication OR rolname IN
        ('pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program', 'pg_signal_backend'))"""
# What a volatile function does may outlast the rollback. The others that are named here run SQL given as text.
_ACTING = """SELECT DISTINCT proname FROM pg_catalog.pg_proc WHERE strpos($1, lower(proname)) > 0
    AND (provolatile = 'v' OR proname ~ '^(crosstab|connectby|xpath_table)')
    AND prorettype::regtype::text !~ '(trigger|handler)$'
    AND proname !~ '^(random|clock_timestamp|gen_random_uuid|pg_sleep|pg_is_in_recovery|pg_[a-z_]+_size)$' ORDER BY 1"""
_TABLES = """FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^(pg_|information_schema$)'"""
_OVERVIEW = f"""SELECT c.oid::regclass || CASE WHEN c.relkind IN ('v', 'm') THEN ' view' ELSE '' END || ' ('
    || coalesce((SELECT string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ' ORDER BY attnum)
        FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped), '') || ')'
    {_TABLES} AND NOT c.relispartition AND $1::text IN ('', n.nspname)
    ORDER BY n.nspname, c.relname LIMIT {MOST_TABLES + 1}"""
_MATCHING = f"""SELECT c.oid, c.oid::regclass {_TABLES} AND $1::text IN ('', n.nspname)
    AND lower($2) IN (lower(c.relname), lower(n.nspname || '.' || c.relname), lower(c.oid::regclass::text)) LIMIT 20"""
_DETAILS = """SELECT line FROM (
    SELECT 0, 0, '-- ' || obj_description($1::oid, 'pg_class')
    UNION ALL SELECT 1, attnum, concat_ws(' ', quote_ident(attname), format_type(atttypid, atttypmod),
        CASE WHEN attnotnull THEN 'NOT NULL' END, 'DEFAULT ' || pg_get_expr(adbin, adrelid),
        '-- ' || col_description(attrelid, attnum))
        FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
        WHERE attrelid = $1::oid AND attnum > 0 AND NOT attisdropped
    UNION ALL SELECT 2, 0, pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = $1::oid
    UNION ALL SELECT 3, 0, pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = $1::oid AND NOT indisprimary
    UNION ALL SELECT 4, 0, pg_get_viewdef($1::oid)
    ) AS lines (part, place, line) WHERE line IS NOT NULL ORDER BY part, place, line"""
_ADVICE = {
    "25006": "Only reading is possible.",
    "57014": "Narrow the query, or give more seconds.",
    "42601": "Send one SELECT, WITH, EXPLAIN or SHOW.",
    "28P01": "Check POSTGRES_URL and POSTGRES_PASSWORD.",
}
Login = tuple[str, str]  # the address, and a password that was given apart from it


def schema(login: Login, name: str, table: str) -> str:
    with _reading(login) as connection:
        if not table:
            lines = [row[0] for row in _rows(connection, _OVERVIEW, name)]
            more = ["(There are more. Name a schema.)"] if len(lines) > MOST_TABLES else []
            return "\n".join(lines[:MOST_TABLES] + more) or "No tables."
        described = [
            "\n  ".join([title, *(row[0] for row in _rows(connection, _DETAILS, oid))])
            for oid, title in _rows(connection, _MATCHING, name, table)
        ]
    if not described:
        raise Problem(f"There is no table {table}. Call again without one to list them.")
    return "\n".join(described)


def risk(login: Login, sql: str) -> str:
    """Why a read-only transaction may not contain this query, as words that finish "It would ..."; or nothing."""
    with _reading(login) as connection:
        if _rows(connection, _POWERFUL):
            return "query as a database administrator, who can reach the server's files even when read-only"
        text = sql.lower()
        if 'u&"' in text:
            return "use names that are written in escapes"
        # Every word counts, in strings and comments too, so that no way of quoting can hide a name.
        found = (row[0] for row in _rows(connection, _ACTING, text))
        names = [name for name in found if re.search(rf"(?<![a-z_]){re.escape(name.lower())}(?![a-z0-9_])", text)]
    return f"call {', '.join(names)}, which a read-only transaction may not contain" if names else ""


def query(login: Login, sql: str, parameters: Sequence[object], limit: int, seconds: float) -> str:
    with _reading(login, seconds) as connection:
        # The extended protocol takes one statement, and a cursor takes only a query and leaves other rows unread.
        if re.match(r"\s*(explain|show)\b", sql, re.I):
            result = connection.execute_unnamed(sql, parameters)
        else:
            connection.execute_unnamed(f"DECLARE answer NO SCROLL CURSOR FOR {sql}", parameters)
            result = connection.execute_unnamed(f"FETCH {limit + 1} FROM answer")
    rows, table = result.rows or [], io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow(column["name"] for column in result.columns or ())
    writer.writerows(map(_cell, row) for row in rows[:limit])
    more = " There are more: narrow the query, or raise the limit." if len(rows) > limit else ""
    return f"{table.getvalue()}(Rows: {len(rows[:limit])}.{more})"


def _cell(value: str | None) -> str:
    if value is None:
        return "NULL"
    return value if len(value) <= LONGEST_CELL else f"{value[:LONGEST_CELL]}… ({len(value):,} characters)"


def _rows(connection: Any, sql: str, *values: object) -> list[list[str]]:
    return connection.execute_unnamed(sql, values).rows or []


@contextlib.contextmanager
def _reading(login: Login, seconds: float = 15) -> Iterator[Any]:
    try:
        with pg8000.native.Connection(**_options(*login), timeout=seconds + 5, application_name="wolfeel") as session:
            session.pg_types.clear()  # values stay in the server's own spelling
            session.run(f"BEGIN READ ONLY; SET LOCAL statement_timeout = {seconds * 1000:.0f}")
            yield session
    except pg8000.native.DatabaseError as error:
        said = error.args[0] if isinstance(error.args[0], dict) else {"M": str(error)}
        advice = said.get("H") or _ADVICE.get(said.get("C", ""), "")
        raise Problem(f"PostgreSQL refused: {said.get('M')}. {advice}".strip()) from None
    except (pg8000.native.InterfaceError, OSError) as error:
        raise Problem(f"PostgreSQL cannot be reached ({error.__cause__ or error}). Check POSTGRES_URL.") from None


def _options(url: str, password: str) -> dict[str, Any]:
    try:
        parts = urlsplit(url)
        given = dict(parse_qsl(parts.query))
        host, port = given.get("host") or unquote(parts.hostname or "localhost"), int(parts.port or 5432)
    except ValueError:
        raise Problem("POSTGRES_URL is not a valid address. Put a password with signs in POSTGRES_PASSWORD.") from None
    return {
        "user": unquote(parts.username or given.get("user", "postgres")),
        "password": password or unquote(parts.password or given.get("password", "")) or None,
        "database": unquote(parts.path[1:]) or None,
        "ssl_context": _tls(given.get("sslmode", "prefer"), given.get("sslrootcert", "system")),
        **({"unix_sock": f"{host}/.s.PGSQL.{port}"} if host.startswith("/") else {"host": host, "port": port}),
    }


def _tls(mode: str, authority: str) -> ssl.SSLContext | bool | None:
    """The modes mean what they do to psql."""
    unchecked = {"disable": False, "allow": None, "prefer": None, "require": True}
    if mode in unchecked and (mode != "require" or authority == "system"):
        return unchecked[mode]
    context = ssl.create_default_context(cafile=None if authority == "system" else authority)
    context.check_hostname = mode not in ("require", "verify-ca")
    return context
