<!-- @component One order with its tickets. A refund that is asked for here gets the same card as an AI app's. -->
<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import { Task } from '../api/task.svelte.ts';
  import { callAndReview } from '../calls/owner.ts';
  import Badge from '../components/Badge.svelte';
  import Button from '../components/Button.svelte';
  import Dialog from '../components/Dialog.svelte';
  import Facts from '../components/Facts.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Money from '../components/Money.svelte';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import TextField from '../components/TextField.svelte';
  import { revealed } from '../format/hidden.ts';
  import { fullTime } from '../format/time.ts';
  import { traceLink } from '../overview/links.ts';
  import { ORDER_TONES, ordersChanged } from './orders.ts';
  import TicketPanel from './TicketPanel.svelte';

  let { orderNo, onclose }: { orderNo: string; onclose: () => void } = $props();
  const query = live(() => api.getOrder({ orderNo }), ordersChanged);
  const form = $props.id();
  const asking = new Task();
  let reason = $state('');
  const refundable = $derived(query.value?.order.status === 'PAID' || query.value?.order.status === 'SHIPPED');

  function refund(event: SubmitEvent) {
    event.preventDefault();
    void asking.run(() => callAndReview('create_refund_ticket', { orderNo, reason }));
  }
</script>

<Dialog title="Order {revealed(orderNo)}" width={560} {onclose}>
  <Loaded {query}>
    {#snippet children({ order, tickets })}
      <Facts>
        <dt>Customer</dt>
        <dd><Text text={order.customer} /></dd>
        <dt>Amount</dt>
        <dd><Money amount={order.amount} currency={order.currency} /></dd>
        {#if Number(order.refundedInShop)}
          <dt>Refunded in the shop</dt>
          <dd><Money amount={order.refundedInShop} currency={order.currency} /></dd>
        {/if}
        <dt>Status</dt>
        <dd><Badge tone={ORDER_TONES[order.status]}>{order.status}</Badge></dd>
        <dt>Ordered</dt>
        <dd>{fullTime(order.createdAt)}</dd>
      </Facts>
      {#if tickets.length}<a href={traceLink(orderNo)}>Who changed this order, and why</a>{/if}
      {#each tickets as ticket (ticket.id)}<TicketPanel {ticket} isLive={!!order.source} />{/each}
    {/snippet}
  </Loaded>
  {#if refundable}
    <form id={form} onsubmit={refund}>
      <TextField label="Reason for a refund" hint="You will see its effect first." required bind:value={reason} />
    </form>
  {/if}
  {#if asking.error}<Notice tone="danger"><Text text={asking.error} /></Notice>{/if}
  {#snippet actions()}
    <Button onclick={onclose}>Done</Button>
    {#if refundable}<Button type="submit" {form} variant="primary" busy={asking.busy}>Review refund</Button>{/if}
  {/snippet}
</Dialog>
