"""Takes the mail tables of a stopped Salver back to their first format, with the rows that it has room for.

Arguments: the home, and the mail crate's source folder.
"""

import sqlite3
import sys
from pathlib import Path

home, source = map(Path, sys.argv[1:])


def take_back(file, owner, first_step, prefix):
    first = sqlite3.connect(":memory:")
    # An older SQLite lacks this option. The index itself is left as it is.
    first.executescript(first_step.read_text().replace("contentless_delete = 1,", ""))
    old = dict(first.execute("SELECT name, sql FROM sqlite_master"))
    db = sqlite3.connect(file)
    for kind, name, sql in db.execute("SELECT type, name, sql FROM sqlite_master ORDER BY rowid DESC").fetchall():
        if not name.startswith(prefix) or name.startswith(("words", "sqlite_", "schema_")):
            continue
        if name not in old:
            db.execute(f"DROP {kind} IF EXISTS {name}")
        elif sql != old[name]:
            columns = [column[1] for column in first.execute(f"PRAGMA table_info({name})")]
            rows = db.execute(f"SELECT {', '.join(columns)} FROM {name}").fetchall()
            db.execute(f"DROP TABLE {name}")
            db.execute(old[name])
            db.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(columns))})", rows)
    db.execute("UPDATE schema_versions SET version = 1 WHERE owner = ?", [owner])
    db.commit()
    db.close()


take_back(home / "cache" / "mail.db", "mail-copy", source / "store" / "001.sql", "")
take_back(home / "data" / "salver.db", "mail", source / "001.sql", "mail_")
