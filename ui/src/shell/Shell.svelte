<script lang="ts">
  import { onMount } from 'svelte';
  import { followEvents } from '../api/events.ts';
  import Loaded from '../components/Loaded.svelte';
  import Toasts from '../components/Toasts.svelte';
  import Banners from './Banners.svelte';
  import { Host, setHost } from './host.ts';
  import Palette from './Palette.svelte';
  import { router } from './router.svelte.ts';
  import { SCREENS } from './screens.ts';
  import Sidebar from './Sidebar.svelte';

  const host = setHost(new Host());
  let online = $state(true);
  let paletteOpen = $state(false);

  const screen = $derived(SCREENS.find(({ id }) => id === router.screen));
  const waiting = $derived(host.status.value?.waiting ?? 0);

  onMount(() => {
    const leaving = new AbortController();
    void followEvents(leaving.signal, (connected) => (online = connected));
    return () => leaving.abort();
  });

  $effect(() => {
    const settings = host.settings.value;
    if (!settings) return;
    document.documentElement.dataset.theme = settings.theme;
    if (!screen && host.status.value) router.replace(settings.firstRunDone || waiting ? '/inbox' : '/welcome');
  });

  function togglePalette(event: KeyboardEvent) {
    if (event.key.toLowerCase() !== 'k' || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    paletteOpen = !document.querySelector('dialog[open]');
  }
</script>

<svelte:window onkeydown={togglePalette} />
<svelte:head><title>{waiting ? `(${waiting}) ` : ''}{screen ? `${screen.title} · ` : ''}Salver</title></svelte:head>

<div class="shell">
  <Sidebar onsearch={() => (paletteOpen = true)} />
  <main>
    <Banners {online} />
    <Loaded query={host.settings}>
      {#if screen}<screen.view />{/if}
    </Loaded>
  </main>
</div>
{#if paletteOpen}<Palette onclose={() => (paletteOpen = false)} />{/if}
<Toasts />

<style>
  .shell {
    display: flex;
    height: 100%;
  }
  main {
    display: flex;
    flex: 1;
    flex-direction: column;
    min-width: 0;
    border-left: 1px solid var(--line);
    background: var(--surface);
  }
</style>
