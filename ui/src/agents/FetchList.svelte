<!-- @component What a rehearsal really sent to other machines. -->
<script lang="ts">
  import type { RehearsalFetch } from '../api/types.ts';
  import PreviewView from '../calls/PreviewView.svelte';
  import Text from '../components/Text.svelte';
  import { count } from '../format/words.ts';

  let { fetches }: { fetches: RehearsalFetch[] } = $props();
</script>

<div class="stack" data-testid="fetches">
  <p>
    <strong>{count(fetches.length, 'fetch was', 'fetches were')} really sent</strong>
    <span class="muted">· Dropping the rehearsal does not take that back.</span>
  </p>
  {#each fetches as { id, preview } (id)}
    <details>
      <summary>
        <Text text={preview.title} />
        {#if preview.subject}<span class="muted">· <Text text={preview.subject} /></span>{/if}
      </summary>
      <PreviewView blocks={preview.blocks} />
    </details>
  {/each}
</div>

<style>
  .stack {
    gap: var(--space-1);
    padding-top: var(--space-3);
    border-top: 1px solid var(--line);
  }
</style>
