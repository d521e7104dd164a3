-- Tickets that were opened or ended after a backup, with their orders. Samples do not join a backup that has none.
CREATE TEMP TABLE later_tickets AS SELECT * FROM present.refund_tickets EXCEPT SELECT * FROM main.refund_tickets;
DELETE FROM later_tickets WHERE order_key IN (SELECT key FROM present.orders WHERE sample)
    AND order_key NOT IN (SELECT key FROM main.orders WHERE sample);

INSERT INTO main.orders SELECT * FROM present.orders WHERE key IN (SELECT order_key FROM later_tickets)
    ON CONFLICT DO UPDATE SET status = excluded.status, amount = excluded.amount, currency = excluded.currency;
REPLACE INTO main.refund_tickets SELECT * FROM later_tickets;
