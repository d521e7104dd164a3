<!-- @component From a note, an order or a contact to each of its changes. -->
<script lang="ts">
  import ScanSearch from '@lucide/svelte/icons/scan-search';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import Empty from '../components/Empty.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Pager from '../components/Pager.svelte';
  import SearchField from '../components/SearchField.svelte';
  import Text from '../components/Text.svelte';
  import { count } from '../format/words.ts';
  import { router } from '../shell/router.svelte.ts';
  import { traceLink } from './links.ts';
  import TracedChange from './TracedChange.svelte';

  const name = $derived(decodeURIComponent(router.part ?? ''));
  let page = $state(1);
  const query = live(async () => (name.trim() ? api.getProvenance({ of: name, page }) : null), ['approval', 'data']);

  function search(typed: string) {
    page = 1;
    router.replace(traceLink(typed).slice(1));
  }
</script>

<div class="stack">
  <div class="row"><SearchField label="A note, order or contact" bind:value={() => name, search} /></div>
  <Loaded {query}>
    {#snippet children(found)}
      {#if found?.total}
        <p class="muted">
          {count(found.total, 'change')} to
          <Text
            text={found.things.length > 3 ? count(found.things.length, 'thing') : found.things.join(', ') || name}
          />
        </p>
        {#each found.changes as change (change.id)}<TracedChange {change} run={found.runs[change.id]} />{/each}
        <Pager bind:page size={found.size} total={found.total} />
      {:else if found}
        <Empty icon={ScanSearch} title="Salver has no record of a change to that">
          Changes that were made outside Salver are not recorded.
        </Empty>
      {:else}
        <Empty icon={ScanSearch} title="Find out where a change came from">
          Type a note's path, an order's number or a contact's name.
        </Empty>
      {/if}
    {/snippet}
  </Loaded>
</div>
