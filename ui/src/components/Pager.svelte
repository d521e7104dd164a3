<script lang="ts">
  import ChevronLeft from '@lucide/svelte/icons/chevron-left';
  import ChevronRight from '@lucide/svelte/icons/chevron-right';
  import Button from './Button.svelte';

  let { page = $bindable(), size, total }: { page: number; size: number; total: number } = $props();
  const figure = (value: number) => Math.min(value, total).toLocaleString('en');
</script>

{#if total > size || page > 1}
  <div class="row">
    <span class="grow muted small">{figure((page - 1) * size + 1)}–{figure(page * size)} of {figure(total)}</span>
    <Button icon={ChevronLeft} aria-label="Previous page" disabled={page <= 1} onclick={() => page--} />
    <Button icon={ChevronRight} aria-label="Next page" disabled={page * size >= total} onclick={() => page++} />
  </div>
{/if}
