import type { Event, OrderStatus, TicketStatus } from '../api/types.ts';
import type { Tone } from '../components/types.ts';

export const ORDER_TONES: Record<OrderStatus, Tone> = {
  PAID: 'success',
  SHIPPED: 'accent',
  REFUNDING: 'waiting',
  CLOSED: 'neutral',
};

export const TICKET_TONES: Record<TicketStatus, Tone> = { OPEN: 'waiting', CLOSED: 'success', CANCELLED: 'neutral' };

export const ordersChanged = (event: Event): boolean => event.type === 'data' && event.server === 'order-admin';
