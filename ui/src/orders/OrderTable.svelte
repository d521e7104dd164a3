<script lang="ts">
  import type { Order, OrderBalance } from '../api/types.ts';
  import Badge from '../components/Badge.svelte';
  import Money from '../components/Money.svelte';
  import Table from '../components/Table.svelte';
  import Text from '../components/Text.svelte';
  import { isZero } from '../format/money.ts';
  import { fullDate, shortTime } from '../format/time.ts';
  import OrderLink from './OrderLink.svelte';
  import { ORDER_TONES } from './orders.ts';

  interface Props {
    label: string;
    orders: Order[];
    /** One for each order. Without them, only the shop's own refunds are shown. */
    balances?: OrderBalance[];
    onchoose?: (orderNo: string) => void;
  }

  const COLUMNS = [
    { label: 'Order' },
    { label: 'Customer' },
    { label: 'Status' },
    { label: 'Amount', numeric: true },
    { label: 'Ordered' },
  ];

  let { label, orders, balances, onchoose }: Props = $props();
</script>

<Table {label} columns={COLUMNS}>
  {#each orders as { id, customer, status, amount, refundedInShop, currency, createdAt, sample, details }, index (id)}
    {const refunded = $derived(balances?.[index]?.refunded ?? refundedInShop)}
    <tr>
      <td><OrderLink orderNo={id} {sample} lines={details.items} {onchoose} /></td>
      <td class="customer">
        {#if customer}<Text text={customer} />{:else}<span class="muted">No name</span>{/if}
        {#if details.email}<p class="muted small truncate"><Text text={details.email} /></p>{/if}
      </td>
      <td><Badge tone={ORDER_TONES[status]}>{status}</Badge></td>
      <td class="numeric">
        <Money {amount} {currency} />
        {#if !isZero(refunded)}<p class="muted small"><Money amount={refunded} /> refunded</p>{/if}
      </td>
      <td class="when">
        {fullDate(createdAt)}
        <p class="muted small">{shortTime(createdAt)}</p>
      </td>
    </tr>
  {/each}
</Table>

<style>
  td {
    vertical-align: top;
  }
  /* It takes the width that the other columns leave. */
  .customer {
    width: 100%;
    min-width: 104px;
    max-width: 0;
  }
  .when {
    white-space: nowrap;
  }
</style>
