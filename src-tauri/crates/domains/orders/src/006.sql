-- An order can have several refunds.
DROP INDEX refund_tickets_one_open;

-- An order's lines, its customer's contact details and the rest of what its shop says. An order with none has no row.
CREATE TABLE order_details (
    order_key    TEXT PRIMARY KEY REFERENCES orders ON DELETE CASCADE,
    details_json TEXT NOT NULL
);

-- A ticket without a row here has the defaults.
CREATE TABLE ticket_details (
    ticket_id               TEXT PRIMARY KEY REFERENCES refund_tickets ON DELETE CASCADE,
    lines_json              TEXT NOT NULL DEFAULT '[]',
    reason_code             TEXT,
    -- What the shop had refunded, apart from tickets, when this one was opened.
    shop_refunded_at_open   TEXT NOT NULL DEFAULT '0',
    -- An import has shown this refund in the shop's own total, so it must not be counted again.
    is_in_shop_total        INTEGER NOT NULL DEFAULT 0,
    -- How a live shop's answer differed from what was approved.
    doubt                   TEXT
);
