-- An order of a live backend is kept here only for its tickets. `source` names the backend, and starts its key.
ALTER TABLE orders ADD COLUMN source TEXT;
ALTER TABLE refund_tickets ADD COLUMN backend_id TEXT;
