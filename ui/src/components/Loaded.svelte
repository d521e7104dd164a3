<!-- @component Shows a live query: its loading state, its error with a way to retry, or its value. -->
<script lang="ts" generics="T">
  import CircleAlert from '@lucide/svelte/icons/circle-alert';
  import LoaderCircle from '@lucide/svelte/icons/loader-circle';
  import type { Snippet } from 'svelte';
  import type { Live } from '../api/live.svelte.ts';
  import Button from './Button.svelte';
  import Empty from './Empty.svelte';

  let { query, children }: { query: Live<T>; children: Snippet<[T]> } = $props();
</script>

{#if query.error && (query.value === undefined || !query.unreachable)}
  <Empty icon={CircleAlert} title="This could not be loaded">
    {query.error}
    {#snippet actions()}<Button onclick={query.refresh}>Try again</Button>{/snippet}
  </Empty>
{:else if query.value !== undefined}
  {@render children(query.value)}
{:else}
  <div class="loading" role="status" aria-label="Loading"><LoaderCircle size={18} class="spin" /></div>
{/if}

<style>
  /* Most answers come before it appears, so nothing flickers. */
  .loading {
    display: grid;
    flex: 1;
    place-items: center;
    padding: var(--space-6);
    color: var(--text-muted);
    animation: appear 0.2s 0.25s backwards;
  }
  @keyframes appear {
    from {
      opacity: 0;
    }
  }
</style>
