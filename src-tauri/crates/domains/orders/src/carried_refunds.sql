-- What the shop refunded or stopped after a backup.
REPLACE INTO main.shop_refunds SELECT * FROM present.shop_refunds;
REPLACE INTO main.shop_movements SELECT * FROM present.shop_movements;
REPLACE INTO main.payment_ids SELECT * FROM present.payment_ids;
UPDATE main.orders AS o SET status = later.status
FROM present.orders later JOIN present.shop_refunds s ON s.order_key = later.key
WHERE later.key = o.key AND NOT o.sample AND NOT later.sample AND later.status IN ('CLOSED', 'REFUNDING');
