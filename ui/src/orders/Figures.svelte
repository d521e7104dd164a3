<!-- @component Sales and refunds over a period. Currencies are never added together. -->
<script lang="ts">
  import ChartColumn from '@lucide/svelte/icons/chart-column';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import Empty from '../components/Empty.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Notice from '../components/Notice.svelte';
  import Select from '../components/Select.svelte';
  import Text from '../components/Text.svelte';
  import { revealed } from '../format/hidden.ts';
  import MonthFigures from './MonthFigures.svelte';
  import { startOfLast } from './months.ts';
  import { ordersChanged } from './orders.ts';
  import ReasonFigures from './ReasonFigures.svelte';

  const PERIODS = [
    { value: 3, label: 'Last 3 months' },
    { value: 12, label: 'Last 12 months' },
    { value: 0, label: 'All time' },
  ];

  let period = $state(12);
  let wanted = $state<string | null>();
  const query = live(async () => {
    const asked = { period, since: period ? startOfLast(period) : undefined };
    const by = (groupBy: string) => api.summarizeOrders({ since: asked.since, groupBy });
    const [months, reasons] = await Promise.all([by('month'), by('reason')]);
    return { ...asked, months, reasons };
  }, ordersChanged);
  const currencies = $derived(query.value?.months.currencies ?? []);
  const shown = $derived(currencies.find(({ currency }) => currency === wanted) ?? currencies[0]);
  const choices = $derived(
    currencies.map(({ currency }) => ({ value: currency, label: revealed(currency ?? 'No currency') })),
  );
</script>

<div class="stack figures">
  <div class="row">
    <Select aria-label="Period" options={PERIODS} bind:value={period} />
    {#if shown && currencies.length > 1}
      <Select aria-label="Currency" options={choices} bind:value={() => shown.currency, (code) => (wanted = code)} />
      <span class="muted small">Each of the {currencies.length} currencies is counted apart.</span>
    {/if}
    {#if query.value && query.value.period !== period && !query.error}
      <span class="muted small" role="status">Counting…</span>
    {/if}
  </div>
  <Loaded {query}>
    {#snippet children({ since, months, reasons })}
      {const notes = $derived([...new Set([...months.notes, ...reasons.notes])])}
      {#if notes.length}
        <Notice>
          {#each notes as text (text)}<p><Text {text} /></p>{/each}
        </Notice>
      {/if}
      {#if shown}
        <MonthFigures summary={shown} {since}>
          <ReasonFigures summary={reasons.currencies.find(({ currency }) => currency === shown.currency)} />
        </MonthFigures>
      {:else}
        <Empty icon={ChartColumn} title="No sales or refunds">
          {since ? 'There are none in these months. Choose a longer period.' : 'Import orders, or connect your shop.'}
        </Empty>
      {/if}
    {/snippet}
  </Loaded>
</div>

<style>
  .figures {
    flex: 1;
    gap: var(--space-4);
  }
</style>
