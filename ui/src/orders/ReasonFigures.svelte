<!-- @component One currency's refunds by reason code, largest first. -->
<script lang="ts">
  import type { OrderCurrencySummary } from '../api/types.ts';
  import Money from '../components/Money.svelte';
  import Section from '../components/Section.svelte';
  import Table from '../components/Table.svelte';
  import Text from '../components/Text.svelte';
  import { REASONS } from './orders.ts';

  const COLUMNS = [
    { label: 'Reason' },
    { label: 'Size', unlabelled: true },
    { label: 'Refunds', numeric: true },
    { label: 'Refunded', numeric: true },
  ];
  const NAMES: Record<string, string> = REASONS;

  let { summary }: { summary?: OrderCurrencySummary } = $props();
  const groups = $derived(summary?.groups.filter(({ refunds }) => refunds.together.count) ?? []);
  const most = $derived(Math.max(...groups.map(({ refunds }) => +refunds.together.amount)));
</script>

{#if groups.length}
  <Section title="Refunds by reason">
    <Table label="Refunds by reason" columns={COLUMNS}>
      {#each groups as { name, examples, refunds: { together } } (name)}
        <tr>
          <td class="reason">
            {NAMES[name] ?? name}
            {#if examples?.length}<p class="muted small truncate"><Text text={examples.join(' · ')} /></p>{/if}
          </td>
          <td class="size"><i style:width="max(2px, {(+together.amount / most) * 100}%)"></i></td>
          <td class="numeric">{together.count.toLocaleString('en')}</td>
          <td class="numeric"><Money amount={together.amount} currency={summary?.currency} /></td>
        </tr>
      {/each}
    </Table>
  </Section>
{/if}

<style>
  .reason {
    width: 35%;
    max-width: 0;
  }
  .size {
    width: 45%;
  }
  i {
    display: block;
    height: 12px;
    border-radius: 0 1px 1px 0;
    background: var(--amber);
  }
</style>
