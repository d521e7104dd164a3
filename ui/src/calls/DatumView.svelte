<!-- @component Records as labelled values, and lists of records as tables. -->
<script lang="ts">
  import Facts from '../components/Facts.svelte';
  import Table from '../components/Table.svelte';
  import Text from '../components/Text.svelte';
  import { asTable, type Datum } from '../format/data.ts';
  import { revealed } from '../format/hidden.ts';
  import { fullTime } from '../format/time.ts';
  import { count, labelOf } from '../format/words.ts';
  import DatumView from './DatumView.svelte';
  import LongText from './LongText.svelte';

  const AT_ONCE = 50;
  const LONGEST_UNWRAPPED = 32;
  const WORDS: Record<string, string> = { true: 'Yes', false: 'No', null: '—' };
  const INSTANT = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;

  let { datum, label }: { datum: Datum; label: string } = $props();
  let shown = $state(AT_ONCE);

  const isShort = (cell?: Datum) => !cell || ('text' in cell && cell.text.length <= LONGEST_UNWRAPPED);
  const isWide = (value: Datum) => value.kind === 'list' && value.items.some((item) => item.kind === 'record');
</script>

{#if datum.kind === 'record'}
  {#if datum.fields.size}
    <Facts>
      {#each datum.fields as [name, value] (name)}
        <dt class={{ whole: isWide(value) }}><Text text={labelOf(name)} /></dt>
        <dd class={{ whole: isWide(value) }}><DatumView datum={value} label={revealed(labelOf(name))} /></dd>
      {/each}
    </Facts>
  {:else}<span class="muted">None</span>{/if}
{:else if datum.kind === 'list'}
  {const items = $derived(datum.items.slice(0, shown))}
  {const table = $derived(asTable(items))}
  {#if table}
    {const columns = $derived(
      table.columns.map((name) => ({
        label: revealed(labelOf(name)),
        numeric: table.rows.every((row) => (row.get(name)?.kind ?? 'number') === 'number'),
      })),
    )}
    <Table {label} {columns}>
      {#each table.rows as row, index (index)}
        <tr>
          {#each table.columns as name, place (name)}
            {const cell = $derived(row.get(name))}
            <td class={{ numeric: columns[place]?.numeric, long: !isShort(cell) }}>
              {#if cell}<DatumView datum={cell} label={revealed(labelOf(name))} />{/if}
            </td>
          {/each}
        </tr>
      {/each}
    </Table>
  {:else if items.length}
    <ul>
      {#each items as item, index (index)}<li><DatumView datum={item} {label} /></li>{/each}
    </ul>
  {:else}<span class="muted">None</span>{/if}
  {#if datum.items.length > shown}
    <button class="link" onclick={() => (shown *= 4)}>Show more of {count(datum.items.length, 'item')}</button>
  {/if}
{:else if datum.kind === 'word'}
  {WORDS[datum.text]}
{:else if INSTANT.test(datum.text) && !Number.isNaN(Date.parse(datum.text))}
  <time datetime={datum.text} title={datum.text}>{fullTime(Date.parse(datum.text))}</time>
{:else if datum.text}
  <LongText text={datum.text} limit={600} />
{:else}<span class="muted">Empty</span>{/if}

<style>
  td {
    vertical-align: baseline;
  }
  td:not(.long),
  td:not(.long) :global(bdi) {
    white-space: pre;
  }
  td:not(.long) {
    white-space: nowrap;
  }
  .long {
    min-width: 240px;
  }
</style>
