-- A backup may have a payment as an order of its own, which has since been joined to the shop's order.
REPLACE INTO main.payment_twins SELECT * FROM present.payment_twins;
REPLACE INTO main.provider_orders SELECT * FROM present.provider_orders;
UPDATE main.orders SET status = 'CLOSED'
WHERE status IN ('PAID', 'SHIPPED') AND key IN (SELECT twin_key FROM present.payment_twins);
