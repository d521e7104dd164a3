-- What keeps an order from being refunded, apart from amounts, so that an older file does not reopen it.
ALTER TABLE shop_refunds ADD COLUMN stops_json TEXT NOT NULL DEFAULT '{}';
INSERT INTO shop_refunds
    SELECT key, '0', '{}', json_object('stop', iif(status = 'CLOSED', 'Closed', 'Refunding')) FROM orders
    WHERE status IN ('CLOSED', 'REFUNDING') AND source IS NULL AND NOT sample
        AND key NOT IN (SELECT order_key FROM refund_tickets WHERE status != 'CANCELLED')
    ON CONFLICT DO UPDATE SET stops_json = excluded.stops_json;
