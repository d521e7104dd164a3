<!-- @component Each shelf has a fixed height, and arrivals join the end, so that they move no row. -->
<script lang="ts">
  import TriangleAlert from '@lucide/svelte/icons/triangle-alert';
  import type { SvelteSet } from 'svelte/reactivity';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import type { Approval } from '../api/types.ts';
  import StateIcon from '../calls/StateIcon.svelte';
  import Button from '../components/Button.svelte';
  import ListRow from '../components/ListRow.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Text from '../components/Text.svelte';
  import Time from '../components/Time.svelte';
  import { revealed } from '../format/hidden.ts';
  import { router } from '../shell/router.svelte.ts';
  import { headline, warningsOf } from './request.ts';

  const DECIDED_PAGE = 50;

  let { open, ticked }: { open: Approval[]; ticked: SvelteSet<string> } = $props();
  let pages = $state(1);

  const decided = live(async () => {
    const page = (_: unknown, index: number) => api.listApprovals({ shelf: 'decided', page: index + 1 });
    const all = (await Promise.all(Array.from({ length: pages }, page))).flat();
    // A decision between two pages' fetches puts one request on both.
    const requests = all.filter((request, index) => all.findIndex(({ id }) => id === request.id) === index);
    return { requests, hasMore: all.length >= pages * DECIDED_PAGE };
  }, ['approval']);
</script>

{#snippet row(request: Approval)}
  {const { id, state, preview } = $derived(request)}
  <ListRow href="#/inbox/{id}" current={router.item === id}>
    {#snippet lead()}
      {#if state === 'pending'}
        <input
          type="checkbox"
          aria-label="Select {revealed(headline(request))}"
          checked={ticked.has(id)}
          onchange={() => ticked.delete(id) || ticked.add(id)}
        />
      {:else}<StateIcon of={state} />{/if}
    {/snippet}
    <span class="row">
      <span class={['truncate', { open: !request.finishedAt }]}><Text text={preview.title} /></span>
      {#if state === 'pending' && (!request.batchable || warningsOf(request).length)}
        <span class="warned" role="img" aria-label="Has a warning"><TriangleAlert size={13} /></span>
      {/if}
      <span class="muted small when"><Time at={request.finishedAt ?? request.createdAt} /></span>
    </span>
    <span class="muted small truncate second">
      <Text text={preview.subject} /> · <Text text={request.caller.name} />
    </span>
    {#if request.decidedBy}
      <span class="muted small truncate second">By <Text text={request.decidedBy} /></span>
    {/if}
  </ListRow>
{/snippet}

<section class="waiting" aria-label="Waiting">
  <h2 class="muted small">Waiting {open.length ? `· ${open.length}` : ''}</h2>
  <div class="scrolls">
    <ul>
      {#each open as request (request.id)}{@render row(request)}{/each}
    </ul>
    {#if !open.length}<p class="muted">You are all caught up.</p>{/if}
  </div>
</section>
<section class="decided" aria-label="Decided">
  <h2 class="muted small">Decided</h2>
  <div class="scrolls">
    <Loaded query={decided}>
      {#snippet children({ requests, hasMore })}
        <ul>
          {#each requests as request (request.id)}{@render row(request)}{/each}
        </ul>
        {#if !requests.length}<p class="muted">Your decisions are kept here.</p>{/if}
        {#if hasMore}<p><Button onclick={() => pages++}>Show older</Button></p>{/if}
      {/snippet}
    </Loaded>
  </div>
</section>

<style>
  section {
    display: flex;
    flex-direction: column;
    min-height: 0;
  }
  .waiting {
    flex: 3 0 0;
  }
  .decided {
    flex: 2 0 0;
    border-top: 1px solid var(--line);
  }
  h2,
  p {
    padding: var(--space-2) var(--space-4) var(--space-1);
  }
  .open {
    font-weight: 600;
  }
  .warned {
    display: flex;
    color: var(--waiting);
  }
  .when {
    margin-left: auto;
  }
  .second {
    display: block;
  }
</style>
