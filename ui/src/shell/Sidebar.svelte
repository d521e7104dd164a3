<script lang="ts">
  import ConciergeBell from '@lucide/svelte/icons/concierge-bell';
  import Search from '@lucide/svelte/icons/search';
  import Badge from '../components/Badge.svelte';
  import { MODIFIER } from '../components/keys.ts';
  import { getHost } from './host.ts';
  import { router } from './router.svelte.ts';
  import { SCREENS } from './screens.ts';

  let { onsearch }: { onsearch: () => void } = $props();

  const host = getHost();
  const waiting = $derived(host.status.value?.waiting ?? 0);
  const listed = $derived(SCREENS.filter(({ id }) => id !== 'welcome' || host.settings.value?.firstRunDone === false));
</script>

<nav aria-label="Screens">
  <p class="brand row"><ConciergeBell size={18} />Salver</p>
  {#each listed as screen (screen.id)}
    <a class="item row" href="#/{screen.id}" aria-current={router.screen === screen.id ? 'page' : undefined}>
      <screen.icon size={16} />
      <span class="grow">{screen.title}</span>
      {#if screen.id === 'inbox' && waiting}
        <Badge tone="waiting">{waiting}<span class="visually-hidden">&nbsp;waiting</span></Badge>
      {/if}
    </a>
  {/each}
  <button class="item row" onclick={onsearch}>
    <Search size={16} /><span class="grow">Go to…</span><kbd>{MODIFIER} K</kbd>
  </button>
</nav>

<style>
  nav {
    display: flex;
    flex: none;
    flex-direction: column;
    gap: 2px;
    width: clamp(164px, 16vw, 208px);
    padding: 0 var(--space-2) var(--space-2);
    -webkit-user-select: none;
    user-select: none;
  }
  .brand {
    height: var(--bar);
    padding: 0 7px;
    font-size: var(--size-heading);
    font-weight: 600;
  }
  .brand :global(svg) {
    color: var(--accent-text);
  }
  .item {
    height: 30px;
    padding: 0 var(--space-2);
    border-radius: var(--radius);
    color: var(--text-muted);
    font-weight: 500;
    text-decoration: none;
    cursor: default;
  }
  .item:hover,
  .item[aria-current] {
    color: var(--text);
  }
  .item[aria-current] {
    background: var(--pressed);
  }
  button {
    margin-top: auto;
  }
</style>
