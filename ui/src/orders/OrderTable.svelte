<script lang="ts">
  import type { Order } from '../api/types.ts';
  import Badge from '../components/Badge.svelte';
  import Money from '../components/Money.svelte';
  import Table from '../components/Table.svelte';
  import Text from '../components/Text.svelte';
  import { fullTime } from '../format/time.ts';
  import { ORDER_TONES } from './orders.ts';

  const COLUMNS = [
    { label: 'Order' },
    { label: 'Customer' },
    { label: 'Status' },
    { label: 'Amount', numeric: true },
    { label: 'Ordered' },
  ];

  let { label, orders, onchoose }: { label: string; orders: Order[]; onchoose?: (orderNo: string) => void } = $props();
</script>

<Table {label} columns={COLUMNS}>
  {#each orders as { id, customer, status, amount, refundedInShop, currency, createdAt, sample } (id)}
    <tr>
      <td class="whole">
        {#if onchoose}
          <button class="link" onclick={() => onchoose(id)}><Text text={id} /></button>
        {:else}<Text text={id} />{/if}
        {#if sample}<Badge>Sample</Badge>{/if}
      </td>
      <td><Text text={customer} /></td>
      <td><Badge tone={ORDER_TONES[status]}>{status}</Badge></td>
      <td class="numeric">
        <Money {amount} {currency} />
        {#if Number(refundedInShop)}<p class="whole muted small"><Money amount={refundedInShop} /> refunded</p>{/if}
      </td>
      <td class="whole muted">{fullTime(createdAt)}</td>
    </tr>
  {/each}
</Table>

<style>
  .whole {
    white-space: nowrap;
  }
</style>
