<script lang="ts">
  import ArrowUp from '@lucide/svelte/icons/arrow-up';
  import RunBadge from '../agents/RunBadge.svelte';
  import { Task } from '../api/task.svelte.ts';
  import Badge from '../components/Badge.svelte';
  import Button from '../components/Button.svelte';
  import ListRow from '../components/ListRow.svelte';
  import Text from '../components/Text.svelte';
  import Time from '../components/Time.svelte';
  import { toastFailure } from '../components/toasts.svelte.ts';
  import { count } from '../format/words.ts';
  import { getHost } from '../shell/host.ts';
  import { router } from '../shell/router.svelte.ts';
  import type { Feed } from './feed.svelte.ts';

  const NEAR_END_PX = 800;

  let { feed }: { feed: Feed } = $props();
  const host = getHost();
  const older = new Task();
  let scroller = $state<HTMLElement>();
  const reader = $state({ scrolled: false, pointing: false, keying: false });

  const loadOlder = () => older.run(() => feed.loadOlder().catch(toastFailure));

  $effect(() => feed.hold(reader.scrolled || reader.pointing || reader.keying));
  $effect(() => {
    if (feed.filterKey) scroller?.scrollTo(0, 0);
  });

  function onscroll({ currentTarget: list }: { currentTarget: HTMLElement }) {
    reader.scrolled = list.scrollTop > 0;
    if (list.scrollHeight - list.scrollTop - list.clientHeight < NEAR_END_PX) void loadOlder();
  }

  function showNewest() {
    feed.catchUp();
    scroller?.scrollTo(0, 0);
  }
</script>

<section
  class="chains"
  aria-label="Chains"
  onpointerenter={() => (reader.pointing = true)}
  onpointerleave={() => (reader.pointing = false)}
>
  {#if feed.held && feed.behind}
    <div class="newer"><Button variant="primary" icon={ArrowUp} onclick={showNewest}>New activity</Button></div>
  {/if}
  <div class="scrolls" bind:this={scroller} {onscroll}>
    <ul
      onfocusin={() => (reader.keying = !!scroller?.querySelector(':focus-visible'))}
      onfocusout={() => (reader.keying = false)}
    >
      {#each feed.chains as chain (chain.id)}
        {const last = $derived(chain.recent.at(-1))}
        <ListRow href="#/activity/{chain.id}" current={router.item === chain.id} testId="chain">
          <span class="row">
            <strong class="truncate"><Text text={chain.caller.name} /></strong>
            {#if chain.run && chain.run.status !== 'succeeded'}<RunBadge status={chain.run.status} />{/if}
            {#if chain.pendingCount}<Badge tone="waiting">{chain.pendingCount} waiting</Badge>{/if}
            {#if chain.errorCount && !chain.run}<Badge tone="danger">{chain.errorCount} failed</Badge>{/if}
            <span class="muted small end"><Time at={chain.lastAt} /></span>
          </span>
          <span class="row muted small">
            <span class="grow truncate">
              {#if chain.run?.message}<Text text={chain.run.message} />{:else if last}<Text
                  text={[host.titleOf(last), last.gist].filter(Boolean).join(' · ')}
                />{/if}
            </span>
            <span class="calls">
              {count(chain.callCount, 'call')}{#if chain.run && chain.errorCount}, {chain.errorCount} failed{/if}
            </span>
          </span>
        </ListRow>
      {/each}
    </ul>
    {#if feed.next !== null}<p><Button busy={older.busy} onclick={loadOlder}>Show older</Button></p>{/if}
  </div>
</section>

<style>
  .chains {
    display: flex;
    flex: 1;
    flex-direction: column;
    min-height: 0;
  }
  ul {
    padding: var(--space-2) 0;
  }
  .end {
    margin-left: auto;
  }
  .end,
  .calls {
    flex: none;
  }
  p {
    padding: 0 var(--space-4) var(--space-4);
  }
  .newer {
    position: absolute;
    bottom: var(--space-3);
    z-index: 1;
    display: flex;
    align-self: center;
    border-radius: var(--radius);
    box-shadow: var(--shadow);
  }
</style>
