-- The search index, in the cache, is for the orders that this stamp stands for.
CREATE TABLE order_stamp (stamp INTEGER NOT NULL);
INSERT INTO order_stamp VALUES (random());

-- The orders whose status a ticket has changed under this stamp, and which the index may have wrong.
CREATE TABLE restated_orders (order_key TEXT PRIMARY KEY) WITHOUT ROWID;

DROP INDEX orders_by_status;
DROP INDEX orders_of_shops;
