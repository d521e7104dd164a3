<script lang="ts">
  import type { Snippet } from 'svelte';

  let { label, hint, children }: { label: string; hint?: string; children: Snippet } = $props();
</script>

<li class="row">
  <div class="grow">
    <strong>{label}</strong>
    {#if hint}<p class="muted small">{hint}</p>{/if}
  </div>
  {@render children()}
</li>
