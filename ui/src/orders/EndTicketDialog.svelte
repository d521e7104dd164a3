<!-- @component Closes or cancels one ticket, after saying what that does to its order. -->
<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import type { OrderDetails, Ticket } from '../api/types.ts';
  import FormDialog from '../components/FormDialog.svelte';
  import Money from '../components/Money.svelte';
  import Text from '../components/Text.svelte';
  import { isZero } from '../format/money.ts';
  import { count } from '../format/words.ts';
  import { isSpent } from './orders.ts';

  interface Props {
    ticket: Ticket;
    details: OrderDetails;
    shop: string;
    ending: 'close' | 'cancel';
    onclose: () => void;
  }

  let { ticket, details, shop, ending, onclose }: Props = $props();
  const { order, balance, tickets } = $derived(details);
  const closes = $derived(ending === 'close');
  const others = $derived(tickets.filter(({ id, status }) => status === 'OPEN' && id !== ticket.id).length);
</script>

{#snippet sum()}<strong><Money amount={ticket.amount} currency={ticket.currency} /></strong>{/snippet}

<FormDialog
  title={closes ? 'Has the refund been paid?' : 'Cancel this refund?'}
  action={closes ? 'Close the ticket' : 'Cancel the refund'}
  dismiss="Keep it open"
  onsubmit={() => (closes ? api.closeTicket : api.cancelTicket)(ticket.id)}
  {onclose}
>
  {#if order.source}
    <p>
      This refund of {@render sum()} was sent to <Text text={shop} />, and ending its ticket changes nothing there.
      {closes
        ? 'First check that the customer has been paid.'
        : 'It does not stop the payment, so first check that the refund has been cancelled there.'}
    </p>
  {:else}
    <p>
      {#if closes}
        Closing a ticket moves no money, so pay the customer {@render sum()} first.
      {:else}
        The {@render sum()} is not paid, and no longer counts as refunded.
      {/if}
    </p>
    <p>
      {#if others}
        The order stays REFUNDING, since it has {count(others, 'other open ticket')}.
      {:else if closes && isSpent(details)}
        Nothing is left to refund, so the order becomes CLOSED.
      {:else if closes && !isZero(balance.refundable)}
        The order goes back to {ticket.earlierStatus}, with
        <Money amount={balance.refundable} currency={order.currency} /> left to refund.
      {:else}
        The order goes back to {ticket.earlierStatus}.
      {/if}
    </p>
  {/if}
</FormDialog>
