<script lang="ts">
  import LoaderCircle from '@lucide/svelte/icons/loader-circle';
  import type { HTMLButtonAttributes } from 'svelte/elements';
  import type { Icon } from './types.ts';

  interface Props extends HTMLButtonAttributes {
    variant?: 'default' | 'primary' | 'danger' | 'ghost';
    /** A button with only an icon needs an `aria-label`. */
    icon?: Icon;
    /** Shows a spinner and takes no clicks, but keeps the focus. */
    busy?: boolean;
    /** Makes it a link. */
    href?: string;
  }

  let { variant = 'default', icon: Glyph, busy = false, href, children, onclick, ...rest }: Props = $props();
</script>

{#snippet content()}
  {#if busy}<LoaderCircle size={14} class="spin" />{:else if Glyph}<Glyph size={14} />{/if}
  {@render children?.()}
{/snippet}

{#if href}
  <a class={['button', variant, { square: !children }]} {href} aria-label={rest['aria-label']}>{@render content()}</a>
{:else}
  <button
    type="button"
    class={['button', variant, { square: !children }]}
    title={rest['aria-label']}
    aria-disabled={busy || undefined}
    onclick={(event) => (busy ? event.preventDefault() : onclick?.(event))}
    {...rest}
  >
    {@render content()}
  </button>
{/if}

<style>
  .button {
    display: inline-flex;
    flex: none;
    align-items: center;
    justify-content: center;
    gap: 6px;
    height: var(--control);
    padding: 0 var(--space-3);
    border: 1px solid var(--line-strong);
    border-radius: var(--radius);
    background: var(--raised);
    color: var(--text);
    font-weight: 500;
    text-decoration: none;
    white-space: nowrap;
    cursor: default;
  }
  .button:hover:not(:disabled) {
    background: var(--button-hover, var(--hover));
  }
  .button:disabled {
    opacity: 0.5;
  }
  .square {
    width: var(--control);
    padding: 0;
  }
  .primary {
    --button-hover: var(--accent-hover);
    border-color: transparent;
    background: var(--accent);
    color: var(--on-accent);
  }
  .danger {
    --button-hover: var(--danger-soft);
    color: var(--danger);
  }
  .ghost {
    border-color: transparent;
    background: none;
    color: var(--text-muted);
  }
</style>
