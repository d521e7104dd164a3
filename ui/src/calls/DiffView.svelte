<script lang="ts">
  import FileText from '@lucide/svelte/icons/file-text';
  import type { Diff } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import Text from '../components/Text.svelte';
  import { count } from '../format/words.ts';
  import { diffLines } from './diff.ts';

  const SIGNS = { added: '+', removed: '−', same: '', gap: '⋯' };
  const AT_ONCE = 400;

  let { diff }: { diff: Diff } = $props();
  let shown = $state(AT_ONCE);
  const lines = $derived(diffLines(diff.hunks));
</script>

<figure class="panel">
  <figcaption class="row">
    <FileText size={14} class="muted" />
    <span class="grow mono"><Text text={diff.label} /></span>
    <span class="tally small" data-tone="success">+{diff.added}</span>
    <span class="tally small" data-tone="danger">−{diff.removed}</span>
  </figcaption>
  {#each lines.slice(0, shown) as { kind, oldNumber, newNumber, parts: [before, edit, after] }, index (index)}
    <div class="line mono {kind}">
      <span class="number" aria-hidden="true">{oldNumber}</span>
      <span class="number" aria-hidden="true">{newNumber}</span>
      <span class="sign">{SIGNS[kind]}</span>
      <span>
        <Text text={before} multiline /><span class="edit"><Text text={edit} multiline /></span><Text
          text={after}
          multiline
        />
      </span>
    </div>
  {:else}
    <p class="note muted">No line changes.</p>
  {/each}
  {#if lines.length > shown}
    <p class="note">
      <Button onclick={() => (shown = Infinity)}>Show {count(lines.length - shown, 'more line')}</Button>
    </p>
  {/if}
  {#if diff.omitted}
    <p class="note omitted">Too long to show whole: {count(diff.omitted, 'more changed line')} left out.</p>
  {/if}
</figure>

<style>
  figure {
    flex: none;
    overflow: hidden;
  }
  figcaption,
  .note {
    padding: 6px var(--space-3);
    background: var(--sunken);
  }
  figcaption {
    border-bottom: 1px solid var(--line);
  }
  .tally {
    color: var(--tone);
    font-weight: 600;
  }
  .omitted {
    background: var(--waiting-soft);
  }
  .line {
    display: grid;
    grid-template-columns: 36px 36px 24px minmax(0, 1fr);
    padding-right: var(--space-2);
  }
  .number,
  .sign {
    color: var(--text-muted);
    text-align: right;
    -webkit-user-select: none;
    user-select: none;
  }
  .sign {
    text-align: center;
  }
  .added {
    --edit: var(--success-line);
    background: var(--success-soft);
  }
  .removed {
    --edit: var(--danger-line);
    background: var(--danger-soft);
  }
  .gap {
    background: var(--hover);
  }
  .edit {
    border-radius: 2px;
    background: var(--edit);
  }
</style>
