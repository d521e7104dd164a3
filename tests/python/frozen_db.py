"""A database as SQL text and back: `dump DB FOLDER`, `load DB FOLDER` and `count DB`. FOLDER stands as {{SCRATCH}}."""

import json
import sqlite3
import sys

verb, path, *folder = sys.argv[1:]
db = sqlite3.connect(path)
# The search index makes its own tables.
schema = db.execute("SELECT type, name, sql FROM sqlite_schema WHERE sql NOT NULL AND name NOT GLOB 'call_text_*'").fetchall()
tables = [name for kind, name, _ in schema if kind == "table"]

if verb == "load":
    db.executescript(sys.stdin.read().replace("{{SCRATCH}}", folder[0]))
elif verb == "count":
    print(json.dumps({name: db.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in tables}))
else:
    lines = [f"{sql};" for _, name, sql in schema if name != "sqlite_sequence"]
    for name in sorted(tables, key=lambda name: name == "sqlite_sequence"):
        columns = ["rowid"] * (name == "call_text") + [column[1] for column in db.execute(f"PRAGMA table_info({name})")]
        values = " || ', ' || ".join(f"quote({column})" for column in columns)
        lines += [f"DELETE FROM {name};"] * (name == "sqlite_sequence")
        rows = db.execute(f"SELECT {values} FROM {name}")
        lines += [f"INSERT INTO {name} ({', '.join(columns)}) VALUES ({row});" for (row,) in rows]
    print("\n".join(lines).replace(folder[0], "{{SCRATCH}}").replace(folder[0].lower(), "{{SCRATCH}}"))
