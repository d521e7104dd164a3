<script lang="ts">
  import Wrench from '@lucide/svelte/icons/wrench';
  import Empty from '../components/Empty.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Screen from '../components/Screen.svelte';
  import SearchField from '../components/SearchField.svelte';
  import Split from '../components/Split.svelte';
  import { matches } from '../format/words.ts';
  import { getHost } from '../shell/host.ts';
  import { router } from '../shell/router.svelte.ts';
  import { offersOf } from './offers.ts';
  import OfferView from './OfferView.svelte';
  import ServerGroup from './ServerGroup.svelte';

  const host = getHost();
  let search = $state('');

  const groups = $derived((host.servers.value ?? []).map((server) => ({ server, offers: offersOf(server) })));
  const found = $derived(
    groups
      .map(({ server, offers }) => ({
        server,
        offers: offers.filter(({ name, title, description }) =>
          matches(search, name, title, description, server.title),
        ),
      }))
      .filter(({ offers }) => offers.length || !search),
  );
  const chosen = $derived(
    groups.flatMap(({ server, offers }) =>
      offers.filter(({ id }) => id === router.item).map((offer) => ({ server, offer })),
    )[0],
  );
</script>

<Screen title="Tools" layout="fill">
  {#snippet toolbar()}<SearchField label="Search tools, resources and prompts" bind:value={search} />{/snippet}
  <Loaded query={host.servers}>
    <Split>
      {#snippet list()}
        <div class="scrolls">
          {#each found as { server, offers } (server.id)}
            <ServerGroup {server} {offers} />
          {:else}
            <p class="muted" role="status">Nothing matches.</p>
          {/each}
        </div>
      {/snippet}
      {#if chosen}
        {#key chosen.offer.id}<OfferView {...chosen} />{/key}
      {:else}
        <Empty icon={Wrench} title="What AI apps can do">
          Choose a tool to see what it does, to decide whether it must ask you first, or to run it yourself.
        </Empty>
      {/if}
    </Split>
  </Loaded>
</Screen>

<style>
  p {
    padding: var(--space-4);
  }
</style>
