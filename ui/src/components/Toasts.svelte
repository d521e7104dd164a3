<script lang="ts">
  import CircleAlert from '@lucide/svelte/icons/circle-alert';
  import CircleCheck from '@lucide/svelte/icons/circle-check';
  import X from '@lucide/svelte/icons/x';
  import Button from './Button.svelte';
  import Text from './Text.svelte';
  import { dismiss, toasts } from './toasts.svelte.ts';
</script>

<section class="toasts stack" aria-label="Messages" aria-live="polite">
  {#each toasts.shown as { id, text, failed } (id)}
    <div class={['toast row', { failed }]} data-tone={failed ? 'danger' : 'success'}>
      {#if failed}<CircleAlert size={16} />{:else}<CircleCheck size={16} />{/if}
      <span class="grow"><Text {text} /></span>
      {#if failed}<Button variant="ghost" icon={X} aria-label="Dismiss" onclick={() => dismiss(id)} />{/if}
    </div>
  {/each}
</section>

<style>
  .toasts {
    --gap: var(--space-2);
    position: fixed;
    right: var(--space-4);
    bottom: 68px;
    z-index: 2;
    align-items: flex-end;
    pointer-events: none;
  }
  .toast {
    max-width: 400px;
    padding: var(--space-2) var(--space-3);
    border: 1px solid var(--line-strong);
    border-radius: var(--radius);
    background: var(--raised);
    box-shadow: var(--shadow);
  }
  .toast > :global(svg) {
    color: var(--tone);
  }
  .failed {
    pointer-events: auto;
  }
</style>
