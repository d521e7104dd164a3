-- The orders that only a payment provider's list has named. `shop_number` is what the shop may call each.
CREATE TABLE provider_orders (order_key TEXT PRIMARY KEY, shop_number TEXT) WITHOUT ROWID;
CREATE INDEX provider_orders_by_number ON provider_orders (shop_number);

-- A twin is a provider's payment that turned out to be that of a shop's order, which has another number.
CREATE TABLE payment_twins (twin_key TEXT, order_key TEXT, currency TEXT, PRIMARY KEY (twin_key, order_key)) WITHOUT ROWID;

-- The owner's choices for the files that have one set of headers. `shape` is those headers.
CREATE TABLE import_choices (shape TEXT PRIMARY KEY, settings_json TEXT NOT NULL) WITHOUT ROWID;

-- The lines that an import has dropped from an order. A ticket may name one, so its id goes to no other product.
CREATE TABLE dropped_items (
    order_key  TEXT PRIMARY KEY REFERENCES orders ON DELETE CASCADE,
    items_json TEXT NOT NULL
) WITHOUT ROWID;
