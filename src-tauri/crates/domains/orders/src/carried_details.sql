-- What the carried tickets were for, and the lines that they and the shop's refunds refer to.
REPLACE INTO main.ticket_details SELECT * FROM present.ticket_details
WHERE ticket_id IN (SELECT id FROM main.refund_tickets);
REPLACE INTO main.order_details SELECT * FROM present.order_details
WHERE order_key IN (SELECT order_key FROM main.refund_tickets UNION SELECT order_key FROM main.shop_refunds)
    AND order_key IN (SELECT key FROM main.orders);
