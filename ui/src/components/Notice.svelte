<script lang="ts">
  import CircleAlert from '@lucide/svelte/icons/circle-alert';
  import CircleCheck from '@lucide/svelte/icons/circle-check';
  import Info from '@lucide/svelte/icons/info';
  import TriangleAlert from '@lucide/svelte/icons/triangle-alert';
  import type { Snippet } from 'svelte';
  import type { Icon, Tone } from './types.ts';

  interface Props {
    tone?: Tone;
    title?: string;
    icon?: Icon;
    children?: Snippet;
    actions?: Snippet;
  }

  const ICONS = { neutral: Info, accent: Info, waiting: TriangleAlert, danger: CircleAlert, success: CircleCheck };

  let { tone = 'neutral', title, icon, children, actions }: Props = $props();
  const Glyph = $derived(icon ?? ICONS[tone]);
</script>

<div class="notice" data-tone={tone} role={tone === 'danger' ? 'alert' : 'status'}>
  <Glyph size={16} />
  <div class="grow">
    {#if title}<p><strong>{title}</strong></p>{/if}
    {@render children?.()}
  </div>
  {#if actions}<div class="row actions">{@render actions()}</div>{/if}
</div>

<style>
  .notice {
    display: flex;
    gap: var(--space-2);
    padding: var(--space-2) var(--space-3);
    border: 1px solid var(--tone-line);
    border-radius: var(--radius);
    background: var(--tone-soft);
    overflow-wrap: anywhere;
  }
  .notice > :global(svg) {
    margin-top: 2px;
    color: var(--tone);
  }
  .actions {
    flex: none;
    margin: -4px -8px -4px 0;
  }
</style>
