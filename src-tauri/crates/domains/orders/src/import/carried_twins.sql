-- A backup may have a payment as an order of its own, which has since been joined to the shop's order.
REPLACE INTO main.payment_twins SELECT * FROM present.payment_twins;
REPLACE INTO main.provider_orders SELECT * FROM present.provider_orders;
UPDATE main.orders SET status = 'CLOSED'
WHERE status IN ('PAID', 'SHIPPED') AND key IN (SELECT twin_key FROM present.payment_twins);

-- A ticket that is carried over may name a line that an import has dropped since the backup.
REPLACE INTO main.dropped_items SELECT * FROM present.dropped_items WHERE order_key IN (SELECT key FROM main.orders);
