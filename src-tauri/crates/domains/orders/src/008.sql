-- A list's total leaves out the few orders of live shops, which this finds without reading every order.
CREATE INDEX orders_of_shops ON orders (created_at) WHERE source IS NOT NULL;
