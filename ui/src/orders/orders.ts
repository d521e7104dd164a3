import type { Approval, Event, OrderDetails, OrderStatus, ReasonCode, TicketStatus } from '../api/types.ts';
import type { Tone } from '../components/types.ts';
import { isAtLeast } from '../format/money.ts';

export const ORDER_TONES: Record<OrderStatus, Tone> = {
  PAID: 'success',
  SHIPPED: 'accent',
  REFUNDING: 'waiting',
  CLOSED: 'neutral',
};

export const TICKET_TONES: Record<TicketStatus, Tone> = { OPEN: 'waiting', CLOSED: 'success', CANCELLED: 'neutral' };

export const ordersChanged = (event: Event): boolean => event.type === 'data' && event.server === 'order-admin';

export const REASONS: Record<ReasonCode, string> = {
  DAMAGED: 'Damaged',
  DEFECTIVE: 'Defective',
  WRONG_ITEM: 'Wrong item',
  NOT_AS_DESCRIBED: 'Not as described',
  NOT_RECEIVED: 'Not received',
  LATE: 'Late',
  CHANGED_MIND: 'Changed their mind',
  DUPLICATE: 'Duplicate',
  FRAUD: 'Fraud',
  GOODWILL: 'Goodwill',
  OTHER: 'Other',
};

/** To the order that a request refunds, if it is a refund. */
export const linkToOrderOf = ({ tool, arguments: { orderNo } }: Approval): string | undefined =>
  tool === 'create_refund_ticket' ? `#/orders/all/${encodeURIComponent(String(orderNo))}` : undefined;

/** "1 × Kettle, 3 × Mug". */
export const contentsOf = (lines: { name: string; quantity: number }[]): string =>
  lines.map(({ name, quantity }) => `${quantity} × ${name}`).join(', ');

/** Whether refunds have taken all that was paid. Its status can bar a refund before then. */
export const isSpent = ({ order, balance }: OrderDetails): boolean => isAtLeast(balance.refunded, order.amount);
