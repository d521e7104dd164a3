<!-- @component Whose an order is, where it went, and its sums. -->
<script lang="ts">
  import type { OrderDetails } from '../api/types.ts';
  import Badge from '../components/Badge.svelte';
  import Disclosure from '../components/Disclosure.svelte';
  import Facts from '../components/Facts.svelte';
  import Money from '../components/Money.svelte';
  import Text from '../components/Text.svelte';
  import { isZero } from '../format/money.ts';
  import { fullDate } from '../format/time.ts';
  import { count } from '../format/words.ts';
  import { ORDER_TONES } from './orders.ts';

  let { details, onsearch }: { details: OrderDetails; onsearch: (text: string) => void } = $props();
  const { order, balance } = $derived(details);
  const { email, phone, address, tracking, shipping, tax, discount, other = {} } = $derived(order.details);
  const contact = $derived({ Phone: phone, Address: address, Tracking: tracking });
  const parts = $derived({ Shipping: shipping, Tax: tax, Discount: discount });
  const columns = $derived(Object.entries(other));
  /** Several customers can have one name. */
  const person = $derived(email ?? phone ?? order.customer);
</script>

<div class="stack facts">
  <section class="panel stack" aria-label="Customer">
    <Facts>
      <dt>Customer</dt>
      <dd><strong><Text text={order.customer || 'No name'} /></strong></dd>
      <dt>Ordered</dt>
      <dd>{fullDate(order.createdAt)}</dd>
      <dt>Status</dt>
      <dd><Badge tone={ORDER_TONES[order.status]}>{order.status}</Badge></dd>
      {#each Object.entries({ Mail: email, ...contact }) as [label, text] (label)}
        {#if text}
          <dt>{label}</dt>
          <dd class="small"><Text {text} /></dd>
        {/if}
      {/each}
    </Facts>
    {#if person}<p><button class="link small" onclick={() => onsearch(person)}>Find their other orders</button></p>{/if}
  </section>
  <section class="panel sums" aria-label="Sums">
    <Facts>
      {#each Object.entries(parts) as [label, amount] (label)}
        {#if amount && !isZero(amount)}
          <dt>{label}</dt>
          <dd><Money {amount} currency={order.currency} /></dd>
        {/if}
      {/each}
      <dt>Paid</dt>
      <dd><Money amount={order.amount} currency={order.currency} /></dd>
      <dt>Refunded</dt>
      <dd><Money amount={balance.refunded} currency={order.currency} /></dd>
      <dt>Left to refund</dt>
      <dd><strong><Money amount={balance.refundable} currency={order.currency} /></strong></dd>
    </Facts>
  </section>
  {#if order.sample}<p class="muted small">This is a sample order.</p>{/if}
  {#if columns.length}
    <Disclosure label={count(columns.length, order.source ? 'more detail' : 'other column')}>
      <div class="other small">
        <Facts>
          {#each columns as [header, text] (header)}
            <dt><Text text={header} /></dt>
            <dd><Text {text} multiline /></dd>
          {/each}
        </Facts>
      </div>
    </Disclosure>
  {/if}
</div>

<style>
  .facts {
    position: sticky;
    top: 0;
  }
  section {
    --label-width: 68px;
    gap: var(--space-2);
    padding: var(--space-3);
    background: var(--sunken);
  }
  .sums,
  .other {
    --label-width: 104px;
  }
  .sums dd {
    text-align: right;
  }
</style>
