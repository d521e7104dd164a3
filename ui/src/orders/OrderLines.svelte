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
</script>

<Table label="Items" columns={COLUMNS}>
  {#each order.details.items ?? [] as { name, sku, quantity, unitPrice, discount }, index (index)}
    {const refunded = $derived(balance.lines[index]?.refundedQuantity ?? 0)}
    <tr>
      <td>
        <Text text={name} />
        {#if sku}<span class="muted small sku"><Text text={sku} /></span>{/if}
      </td>
      <td class="numeric">
        {#if unitPrice}<Money amount={unitPrice} />{/if}
        {#if discount && !isZero(discount)}<p class="muted small"><Money amount={discount} /> off the line</p>{/if}
      </td>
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
