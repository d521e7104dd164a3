-- What imports say was refunded in the shop, apart from Salver's tickets. `amount` is the whole of it. `rows_json` has
-- the refunds that came as rows of their own, so that a row that is imported twice counts once. There is no foreign
-- key, since a refund can be imported before its order.
CREATE TABLE shop_refunds (
    order_key TEXT PRIMARY KEY,
    amount    TEXT NOT NULL,
    rows_json TEXT NOT NULL
);
