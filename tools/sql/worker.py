"""Runs one query and exits. A job comes on standard input as JSON, and its table or error goes to standard output.

DuckDB's own limits miss some memory and cannot interrupt every function, so each query has a process to itself.
This is a script, and imports nothing of Tieout's, so that it starts quickly.
"""

import datetime
import decimal
import json
import math
import resource
import signal
import sys
from typing import Any

import duckdb

_SETTINGS: dict[str, Any] = {
    "threads": 1,  # rows come in the same order, and sums round alike, every time
    "temp_directory": "",
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "allow_persistent_secrets": False,
    "python_enable_replacements": False,
}
_ONE_SELECT = "Give exactly one SELECT statement. Nothing can be changed, and a PIVOT needs an IN list."


def main() -> None:
    job = json.load(sys.stdin)
    megabytes = job["megabytes"]
    signal.alarm(job["load_seconds"])
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (2 * megabytes * 2**20,) * 2)
    try:
        with duckdb.connect(config={**_SETTINGS, "memory_limit": f"{megabytes}MiB"}) as database:
            for statement in job["setup"]:
                database.execute(statement)
            database.execute("SET enable_external_access = false; SET lock_configuration = true")
            signal.setitimer(signal.ITIMER_REAL, job["seconds"])  # the signal ends the process, even as an orphan
            reply = _table(database, job["query"], job["rows"], job["characters"])
    except (duckdb.OutOfMemoryException, MemoryError):
        reply = {"error": f"The query needs more than {megabytes} MiB. Filter earlier, or name fewer companies."}
    except duckdb.PermissionException:
        reply = {"error": "Files, the network and extensions are off. Query the tables in the schema."}
    except duckdb.Error as error:
        reply = {"error": str(error)[:800]}
    json.dump(reply, sys.stdout)


def _table(database: duckdb.DuckDBPyConnection, query: str, max_rows: int, max_characters: int) -> dict[str, Any]:
    statements = database.extract_statements(query)
    if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
        return {"error": _ONE_SELECT}
    relation = database.sql(query)
    columns = [{"name": name, "type": str(kind)} for name, kind in zip(relation.columns, relation.types, strict=True)]
    found = relation.limit(max_rows + 1).fetchall()
    room = max_characters - len(json.dumps(columns))
    rows = []
    for values in found[:max_rows]:
        row = [_cell(value) for value in values]
        if (room := room - len(json.dumps(row))) < 0:
            break
        rows.append(row)
    if room < 0 and not rows:
        return {"error": f"One row is over {max_characters:,} characters. Select fewer or shorter columns."}
    return {"columns": columns, "rows": rows, "truncated": len(rows) < len(found)}


def _cell(value: object) -> bool | int | float | str | None:
    match value:
        case float() if not math.isfinite(value):
            return str(value)
        case None | bool() | int() | float() | str():
            return value
        case decimal.Decimal():
            return float(value)
        case datetime.date() | datetime.time():
            return value.isoformat()
        case list() | tuple() | dict():
            return json.dumps(value, default=str, skipkeys=True)
    return str(value)


if __name__ == "__main__":
    main()
