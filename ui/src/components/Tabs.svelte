<script lang="ts">
  interface Tab {
    label: string;
    href: string;
    current: boolean;
  }

  let { label, tabs }: { label: string; tabs: Tab[] } = $props();
</script>

<nav class="row" aria-label={label}>
  {#each tabs as tab (tab.href)}<a href={tab.href} aria-current={tab.current ? 'page' : undefined}>
      {tab.label}
    </a>{/each}
</nav>

<style>
  a {
    padding: var(--space-1) var(--space-3);
    border-radius: var(--radius);
    color: var(--text-muted);
    font-weight: 500;
    text-decoration: none;
  }
  a[aria-current] {
    background: var(--pressed);
    color: var(--text);
  }
</style>
