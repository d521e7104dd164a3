<!-- @component What a change does, in its domain's own form: warnings, then a mail, fields and diffs. -->
<script lang="ts">
  import ArrowRight from '@lucide/svelte/icons/arrow-right';
  import type { Block } from '../api/types.ts';
  import Facts from '../components/Facts.svelte';
  import Money from '../components/Money.svelte';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import { fullTime } from '../format/time.ts';
  import DiffView from './DiffView.svelte';
  import LinesView from './LinesView.svelte';
  import MailView from './MailView.svelte';

  interface Props {
    blocks: Block[];
    /** Warnings speak of what will happen, so afterwards they must not read as news. */
    isPast?: boolean;
  }

  let { blocks, isPast = false }: Props = $props();
  const warnings = $derived(blocks.filter((block) => block.type === 'warning'));
  const fields = $derived(
    blocks.filter((block) => block.type !== 'warning' && block.type !== 'diff' && block.type !== 'mail'),
  );
  /** Of several sums, the one that the change is for stands out. */
  const sums = $derived(blocks.filter((block) => block.type === 'money'));
  const mainSum = $derived(sums.find(({ label }) => label === 'Amount') ?? sums[0]);
</script>

{#if warnings.length}
  <Notice tone={isPast ? 'neutral' : 'waiting'} title={isPast ? 'Noted beforehand' : undefined}>
    {#each warnings as { text }, index (index)}<p class="warning"><Text {text} /></p>{/each}
  </Notice>
{/if}
{#each blocks.filter((block) => block.type === 'mail') as mail, index (index)}
  <MailView {mail} />
{/each}
{#if fields.length}
  <div class="panel">
    <Facts>
      {#each fields as field, index (index)}
        <dt><Text text={field.label} /></dt>
        <dd>
          {#if field.type === 'text'}
            <Text text={field.value} multiline />
          {:else if field.type === 'money'}
            <span class={{ amount: field === mainSum }}><Money amount={field.amount} currency={field.currency} /></span>
          {:else if field.type === 'lines'}
            <LinesView lines={field.lines} currency={field.currency} />
          {:else if field.type === 'time'}
            {fullTime(field.at)}
          {:else}
            <span class="row change">
              <span class="value" data-tone="neutral"><Text text={field.from || 'nothing'} multiline /></span>
              <ArrowRight size={14} class="muted" /><span class="visually-hidden">becomes</span>
              <span class="value" data-tone="accent"><Text text={field.to || 'nothing'} multiline /></span>
            </span>
          {/if}
        </dd>
      {/each}
    </Facts>
  </div>
{/if}
{#each blocks.filter((block) => block.type === 'diff') as diff, index (index)}
  <DiffView {diff} />
{/each}

<style>
  .warning + .warning {
    margin-top: var(--space-1);
  }
  .panel {
    --label-width: 112px;
    padding: var(--space-3) var(--space-4);
    background: var(--sunken);
  }
  .amount {
    font-size: var(--size-heading);
    font-weight: 600;
  }
  .change {
    flex-wrap: wrap;
    gap: var(--space-1) 6px;
  }
  .value {
    padding: 0 6px;
    border: 1px solid var(--tone-line);
    border-radius: 4px;
    background: var(--tone-soft);
    color: var(--tone);
    font-size: var(--size-small);
    font-weight: 600;
  }
</style>
