-- `key` and `customer_key` are the number and the customer with their case folded. Amounts are decimal text.
CREATE TABLE orders (
    key          TEXT PRIMARY KEY,
    order_no     TEXT NOT NULL,
    customer     TEXT NOT NULL,
    customer_key TEXT NOT NULL,
    status       TEXT NOT NULL,
    amount       TEXT NOT NULL,
    currency     TEXT,
    created_at   INTEGER NOT NULL,
    sample       INTEGER NOT NULL
);
CREATE INDEX orders_newest ON orders (created_at DESC, key DESC);
CREATE INDEX orders_by_status ON orders (status, created_at DESC, key DESC);
CREATE INDEX orders_samples ON orders (key) WHERE sample;

-- A ticket keeps the customer and amount that were approved, whatever a later import says.
CREATE TABLE refund_tickets (
    id              TEXT PRIMARY KEY,
    order_key       TEXT NOT NULL REFERENCES orders ON DELETE CASCADE,
    customer        TEXT NOT NULL,
    amount          TEXT NOT NULL,
    currency        TEXT,
    reason          TEXT NOT NULL,
    status          TEXT NOT NULL,
    earlier_status  TEXT NOT NULL,
    requested_by    TEXT NOT NULL,
    approved_by     TEXT,
    idempotency_key TEXT NOT NULL UNIQUE,
    created_at      INTEGER NOT NULL,
    ended_by        TEXT,
    ended_at        INTEGER
);
CREATE INDEX refund_tickets_by_order ON refund_tickets (order_key);
CREATE UNIQUE INDEX refund_tickets_one_open ON refund_tickets (order_key) WHERE status = 'OPEN';

-- Runbooks that were written into the home once, and are the owner's from then on.
CREATE TABLE starter_runbooks (service TEXT PRIMARY KEY);
