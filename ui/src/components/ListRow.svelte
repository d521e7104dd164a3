<!-- @component A row of a Split's list. -->
<script lang="ts">
  import type { Snippet } from 'svelte';

  interface Props {
    href: string;
    current: boolean;
    testId?: string;
    /** An icon or a checkbox, beside the link. */
    lead?: Snippet;
    children: Snippet;
  }

  let { href, current, testId, lead, children }: Props = $props();
</script>

<li class={{ current }}>
  {#if lead}<span class="lead">{@render lead()}</span>{/if}
  <a {href} aria-current={current || undefined} data-list-row data-testid={testId} class={{ led: lead }}>
    {@render children()}
  </a>
</li>

<style>
  li {
    position: relative;
    margin: 1px var(--space-2);
    border-radius: var(--radius);
  }
  li:hover {
    background: var(--hover);
  }
  li.current {
    background: var(--accent-soft);
  }
  .lead {
    position: absolute;
    top: 4px;
    left: 4px;
    display: grid;
    place-items: center;
    width: 24px;
    height: 24px;
  }
  a {
    display: block;
    padding: 6px var(--space-2);
    border-radius: inherit;
    outline-offset: -2px;
    color: inherit;
    text-decoration: none;
    cursor: default;
  }
  .led {
    padding-left: var(--space-8);
  }
</style>
