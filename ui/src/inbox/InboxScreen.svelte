<!-- @component The chosen card is in the address, so nothing that arrives can replace it. -->
<script lang="ts">
  import CheckCheck from '@lucide/svelte/icons/check-check';
  import Inbox from '@lucide/svelte/icons/inbox';
  import { SvelteSet } from 'svelte/reactivity';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import type { Approval } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import Empty from '../components/Empty.svelte';
  import { isShortcut } from '../components/keys.ts';
  import Loaded from '../components/Loaded.svelte';
  import Screen from '../components/Screen.svelte';
  import Split from '../components/Split.svelte';
  import { router } from '../shell/router.svelte.ts';
  import BatchDialog from './BatchDialog.svelte';
  import Card from './Card.svelte';
  import Shelves from './Shelves.svelte';

  const open = live(() => api.listApprovals({ shelf: 'open' }), ['approval']);
  const ticked = new SvelteSet<string>();
  /** Fixed when the dialog opens, so that a later arrival is never approved unseen. */
  let batch = $state.raw<Approval[]>();

  const pending = $derived(open.value?.filter(({ state }) => state === 'pending') ?? []);
  const picked = $derived(pending.filter(({ id }) => ticked.has(id)));

  $effect(() => {
    const first = open.value?.[0];
    if (first && router.screen === 'inbox' && !router.item) router.replace(`/inbox/${first.id}`);
  });

  function tickOnX(event: KeyboardEvent) {
    if (event.key !== 'x' || !isShortcut(event) || !router.item) return;
    if (!ticked.delete(router.item)) ticked.add(router.item);
  }
</script>

<svelte:window onkeydown={tickOnX} />

<Screen title="Inbox" layout="fill">
  {#snippet actions()}
    {#if picked.length || pending.length > 1}
      <Button icon={CheckCheck} onclick={() => (batch = picked.length ? picked : pending)}>
        {picked.length ? `Approve ${picked.length} selected…` : 'Approve all…'}
      </Button>
    {/if}
  {/snippet}
  <Loaded query={open}>
    {#snippet children(requests)}
      <Split>
        {#snippet list()}<Shelves open={requests} {ticked} />{/snippet}
        {#if router.item}
          {#key router.item}
            <Card id={router.item} next={requests.find(({ id }) => id !== router.item)?.id} />
          {/key}
        {:else}
          <Empty icon={Inbox} title="Nothing needs your approval">
            When an AI app asks for something that cannot be undone, such as a refund, it waits here until you decide.
            {#snippet actions()}<Button href="#/welcome">See how it works</Button>{/snippet}
          </Empty>
        {/if}
      </Split>
    {/snippet}
  </Loaded>
</Screen>
{#if batch}<BatchDialog requests={batch} onclose={() => (batch = undefined)} />{/if}
