-- The tablet's host key. It belongs to the one saved tablet, at whatever address that is.
CREATE TABLE remarkable_pin (
    one INTEGER PRIMARY KEY CHECK (one = 1),
    fingerprint TEXT NOT NULL
) STRICT;

-- When each page last changed. Files' own times move when a page is opened, copied or imported again, and agents
-- would take that for new writing.
CREATE TABLE remarkable_pages (
    document_id TEXT NOT NULL,
    page_id TEXT NOT NULL,
    -- The files' sizes and times: while it holds, they are not read again.
    stamp TEXT NOT NULL,
    digest TEXT NOT NULL,
    changed_at INTEGER NOT NULL,
    has_handwriting INTEGER NOT NULL,
    has_text INTEGER NOT NULL,
    has_pictures INTEGER NOT NULL,
    highlights INTEGER NOT NULL,
    is_damaged INTEGER NOT NULL,
    PRIMARY KEY (document_id, page_id)
) STRICT, WITHOUT ROWID;

-- What each exported picture shows. It outlives its document.
CREATE TABLE remarkable_exports (
    seq INTEGER PRIMARY KEY,
    export_id TEXT NOT NULL UNIQUE REFERENCES exports ON DELETE CASCADE,
    document_id TEXT NOT NULL,
    document_name TEXT NOT NULL,
    folder TEXT NOT NULL,
    page_id TEXT NOT NULL,
    page_number INTEGER NOT NULL,
    -- A digest of all that the picture was drawn from.
    look TEXT NOT NULL,
    words TEXT NOT NULL
) STRICT;
CREATE INDEX remarkable_exports_by_page ON remarkable_exports (document_id, page_id);
