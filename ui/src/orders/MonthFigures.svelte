<!-- @component One currency's sales and refunds by month: as charts, and below the children as a table. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { OrderCurrencySummary, OrderGroup, OrderTotal } from '../api/types.ts';
  import Money from '../components/Money.svelte';
  import Section from '../components/Section.svelte';
  import Table from '../components/Table.svelte';
  import { groupDigits, isZero } from '../format/money.ts';
  import { count } from '../format/words.ts';
  import Bars from '../overview/Bars.svelte';
  import { monthInWords, monthsToChart } from './months.ts';

  const MEASURES = [
    { label: 'Sales', noun: 'order', tone: 'accent', of: (it: Sums) => it.sales },
    { label: 'Refunds', noun: 'refund', tone: 'amber', of: (it: Sums) => it.refunds.together },
  ] as const;
  const FIGURES = ['Orders', 'Sales', 'Refunds', 'Paid', 'Open', 'Refunded'];
  const COLUMNS = [{ label: 'Month' }, ...FIGURES.map((label) => ({ label, numeric: true }))];
  type Sums = Pick<OrderGroup, 'sales' | 'refunds'>;

  let { summary, since, children }: { summary: OrderCurrencySummary; since?: string; children: Snippet } = $props();
  const { currency, groups, refunds } = $derived(summary);
  const months = $derived(
    monthsToChart(
      groups.map(({ name }) => name),
      since,
    ),
  );

  function barsOf(of: (sums: Sums) => OrderTotal | undefined) {
    return months.map((month) => {
      const group = groups.find(({ name }) => name === month);
      const amount = (group && of(group)?.amount) ?? '0';
      return { name: monthInWords(month), text: `${groupDigits(amount)} ${currency ?? ''}`.trim(), size: +amount };
    });
  }
</script>

{#snippet sum(amount = '0')}<td class={['numeric', { muted: isZero(amount) }]}><Money {amount} /></td>{/snippet}

<div class="charts" style:--bar-gap={months.length > 24 ? '1px' : 'var(--space-1)'}>
  {#each MEASURES as { label, noun, tone, of } (label)}
    {const total = $derived(of(summary) ?? { count: 0, amount: '0' })}
    {const bars = $derived(barsOf(of))}
    {const highest = $derived([...bars].sort((a, b) => b.size - a.size)[0])}
    <section class="panel stack" aria-label={label}>
      <div>
        <h2 class="muted small">{label}</h2>
        <strong><Money amount={total.amount} {currency} /></strong>
        <p class="muted small">
          {count(total.count, noun)}{#if label === 'Refunds' && refunds.open.count}, with
            <Money amount={refunds.open.amount} /> still open{/if}
        </p>
      </div>
      <div>
        <p class="scale muted small" aria-hidden="true">{highest?.size ? highest.text : ''}</p>
        <Bars label="{label} by month" {bars} {tone} height={88} />
      </div>
      <p class="row muted small"><span class="grow">{bars[0]?.name}</span>{bars.length > 1 ? bars.at(-1)?.name : ''}</p>
    </section>
  {/each}
</div>
{@render children()}
<Section title="By month">
  <Table label="By month" columns={COLUMNS}>
    {#each [...groups].reverse() as { name, sales, refunds: own } (name)}
      <tr>
        <td class="month">{monthInWords(name)}</td>
        <td class="numeric">{(sales?.count ?? 0).toLocaleString('en')}</td>
        {@render sum(sales?.amount)}
        <td class="numeric">{own.together.count.toLocaleString('en')}</td>
        {@render sum(own.paid.amount)}
        {@render sum(own.open.amount)}
        {@render sum(own.together.amount)}
      </tr>
    {/each}
  </Table>
</Section>

<style>
  .charts {
    display: grid;
    grid-template-columns: repeat(2, minmax(0, 1fr));
    gap: var(--space-3);
  }
  .charts section {
    gap: var(--space-2);
    padding: var(--space-3) var(--space-4);
  }
  strong {
    font-size: var(--size-title);
    line-height: 28px;
  }
  /* The line that the highest bar reaches. */
  .scale {
    height: 20px;
    border-bottom: 1px dashed var(--line-strong);
    text-align: right;
  }
  .month {
    white-space: nowrap;
  }
</style>
