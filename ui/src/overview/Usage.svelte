<!-- @component Calls, failures and spend: by day, and by agent or app. -->
<script lang="ts">
  import ChartColumn from '@lucide/svelte/icons/chart-column';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import type { DayFigures } from '../api/types.ts';
  import Empty from '../components/Empty.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Section from '../components/Section.svelte';
  import Table from '../components/Table.svelte';
  import Text from '../components/Text.svelte';
  import { dollars } from '../format/money.ts';
  import Bars from './Bars.svelte';

  const whole = (value: number) => value.toLocaleString('en');
  const MEASURES = [
    { label: 'Calls', tone: 'accent', format: whole, of: (day: DayFigures) => day.calls },
    { label: 'Failures', tone: 'danger', format: whole, of: (day: DayFigures) => day.failures },
    {
      label: 'Spend',
      tone: 'accent',
      format: (usd: number) => dollars(`${usd}`),
      of: (day: DayFigures) => +day.spendUsd,
    },
  ] as const;
  const COLUMNS = [{ label: 'Who' }, ...MEASURES.map(({ label }) => ({ label }))];

  const query = live(() => api.getOverview({}), ['call', 'chain']);
  const dayName = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });
  const barsOf = (days: number[], values: number[], format: (value: number) => string) =>
    values.map((size, day) => ({ name: dayName.format(days[day]), text: format(size), size }));
  const sum = (values: number[]) => values.reduce((all, value) => all + value, 0);
</script>

<Loaded {query}>
  {#snippet children({ days, all, callers })}
    {#if callers.length}
      <div class="totals">
        {#each MEASURES as { of, ...measure } (measure.label)}
          <section class="panel stack" aria-label={measure.label}>
            <div>
              <h2 class="muted small">{measure.label}</h2>
              <strong>{measure.format(sum(all.map(of)))}</strong>
            </div>
            <Bars
              label="{measure.label} by day"
              tone={measure.tone}
              bars={barsOf(days, all.map(of), measure.format)}
              height={72}
            />
            <p class="row muted small"><span class="grow">{days.length} days ago</span>Today</p>
          </section>
        {/each}
      </div>
      <Section title="By agent and app">
        <Table label="By agent and app" columns={COLUMNS}>
          {#each callers as { caller, days: own } (caller.id)}
            <tr>
              <td><Text text={caller.name} /></td>
              {#each MEASURES as { of, ...measure } (measure.label)}
                <td>
                  <div class="share">
                    <span>{measure.format(sum(own.map(of)))}</span>
                    <Bars
                      label="{measure.label} by day"
                      tone={measure.tone}
                      bars={barsOf(days, own.map(of), measure.format)}
                      height={20}
                    />
                  </div>
                </td>
              {/each}
            </tr>
          {/each}
        </Table>
        <p class="muted small">Failures count calls and runs. Spend is what agents' models cost.</p>
      </Section>
    {:else}
      <Empty icon={ChartColumn} title="No calls in the last 30 days">
        Once an app or an agent has used Salver, its calls, failures and spend show here.
      </Empty>
    {/if}
  {/snippet}
</Loaded>

<style>
  .totals {
    display: grid;
    grid-template-columns: repeat(3, minmax(0, 1fr));
    gap: var(--space-3);
  }
  .totals section {
    gap: var(--space-2);
    padding: var(--space-3) var(--space-4);
  }
  strong {
    font-size: var(--size-title);
  }
  .share {
    display: grid;
    grid-template-columns: 7ch 90px;
    gap: var(--space-1);
    align-items: end;
  }
</style>
