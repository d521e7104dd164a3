<script lang="ts">
  import type { OrderDetails } from '../api/types.ts';
  import Money from '../components/Money.svelte';
  import Table from '../components/Table.svelte';
  import Text from '../components/Text.svelte';
  import { isZero } from '../format/money.ts';

  const COLUMNS = [
    { label: 'Item' },
    { label: 'Price', numeric: true },
    { label: 'Bought', numeric: true },
    { label: 'Refunded', numeric: true },
  ];

  let { details }: { details: OrderDetails } = $props();
  const { order, balance } = $derived(details);
  const items = $derived(order.details.items ?? []);
  const hasPrices = $derived(items.some(({ unitPrice, discount }) => unitPrice ?? discount));
</script>

<Table label="Items" columns={COLUMNS.filter(({ label }) => hasPrices || label !== 'Price')}>
  {#each items as { name, sku, quantity, unitPrice, discount }, index (index)}
    {const refunded = $derived(balance.lines[index]?.refundedQuantity ?? 0)}
    <tr>
      <td>
        <Text text={name} />
        {#if sku}<span class="muted small sku"><Text text={sku} /></span>{/if}
      </td>
      {#if hasPrices}<td class="numeric">
          {#if unitPrice}<Money amount={unitPrice} />{/if}
          {#if discount && !isZero(discount)}<p class="muted small"><Money amount={discount} /> off the line</p>{/if}
        </td>{/if}
      <td class="numeric">{quantity}</td>
      <td class={['numeric', refunded ? 'some' : 'muted']}>{refunded}</td>
    </tr>
  {/each}
</Table>

<style>
  td {
    vertical-align: baseline;
  }
  .sku {
    display: inline-block;
  }
  .some {
    font-weight: 600;
  }
</style>
