-- What imports say was refunded in the shop, apart from Salver's tickets. `amount` is the whole of it. `stated_json` is
-- the highest total that a file gave beside the order itself.
CREATE TABLE shop_refunds (
    order_key   TEXT PRIMARY KEY,
    amount      TEXT NOT NULL,
    stated_json TEXT NOT NULL
);

-- The refunds, holds and purchases that came as rows of their own. Each is its own key, so a row that is imported twice
-- is stored once. None points at an order, since it can be imported before its order.
CREATE TABLE shop_movements (movement_json TEXT PRIMARY KEY) WITHOUT ROWID;

-- The ids by which those rows may name an order's payment.
CREATE TABLE payment_ids (id TEXT, order_key TEXT, PRIMARY KEY (id, order_key)) WITHOUT ROWID;
