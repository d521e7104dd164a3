<!-- @component What has happened to an order, oldest first. -->
<script lang="ts">
  import type { OrderDetails, RefundState } from '../api/types.ts';
  import Badge from '../components/Badge.svelte';
  import Money from '../components/Money.svelte';
  import Text from '../components/Text.svelte';
  import type { Tone } from '../components/types.ts';
  import { isZero } from '../format/money.ts';
  import { fullTime } from '../format/time.ts';
  import TicketEntry from './TicketEntry.svelte';

  const STATES: Record<RefundState, { label: string; tone: Tone }> = {
    recorded: { label: 'Recorded', tone: 'neutral' },
    pending: { label: 'Pending', tone: 'waiting' },
    paid: { label: 'Paid', tone: 'success' },
    failed: { label: 'Failed', tone: 'danger' },
  };

  let { details, shop }: { details: OrderDetails; shop?: string } = $props();
  const { order, tickets } = $derived(details);
  const entries = $derived.by(() => {
    const untracked = (order.details.refunds ?? []).filter(({ id }) => !tickets.some((it) => it.backendId === id));
    return [
      ...untracked.map((refund, index) => ({ key: index, at: refund.at ?? order.createdAt, refund })),
      ...[...tickets].reverse().map((ticket) => ({ key: ticket.id, at: ticket.createdAt, ticket })),
    ].sort((a, b) => a.at - b.at);
  });
</script>

<ol aria-label="History">
  <li>Ordered <span class="muted small">{fullTime(order.createdAt)}</span></li>
  {#if !order.details.refunds && !isZero(order.refundedInShop)}
    <li>
      Refunded in the shop <Money amount={order.refundedInShop} currency={order.currency} />
      {#if tickets.length}<p class="muted small">
          That is the shop's own total, which may count these tickets too.
        </p>{/if}
    </li>
  {/if}
  {#each entries as entry (entry.key)}
    <li>
      {#if 'ticket' in entry}
        <TicketEntry ticket={entry.ticket} {details} {shop} />
      {:else}
        {const { amount, state, at, reason, failure } = $derived(entry.refund)}
        <p class="row">
          <span class="grow">Refund in the shop of <Money {amount} currency={order.currency} /></span>
          <Badge tone={STATES[state].tone}>{STATES[state].label}</Badge>
        </p>
        {#each [reason, failure] as text, index (index)}{#if text}<p><Text {text} /></p>{/if}{/each}
        {#if at}<p class="muted small">{fullTime(at)}</p>{/if}
      {/if}
    </li>
  {/each}
</ol>

<style>
  li {
    position: relative;
    padding-left: var(--space-5);
  }
  li:not(:last-child) {
    padding-bottom: var(--space-3);
  }
  li::before {
    content: '';
    position: absolute;
    top: 6px;
    left: 0;
    width: 9px;
    height: 9px;
    border: 2px solid var(--line-strong);
    border-radius: 50%;
  }
  li:not(:last-child)::after {
    content: '';
    position: absolute;
    top: 18px;
    bottom: -3px;
    left: 4px;
    border-left: 1px solid var(--line-strong);
  }
</style>
