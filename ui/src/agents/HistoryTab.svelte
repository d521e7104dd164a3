<script lang="ts">
  import GitCommitHorizontal from '@lucide/svelte/icons/git-commit-horizontal';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import type { AgentDetail, AgentRestore } from '../api/types.ts';
  import DiffView from '../calls/DiffView.svelte';
  import Badge from '../components/Badge.svelte';
  import Button from '../components/Button.svelte';
  import Empty from '../components/Empty.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import Time from '../components/Time.svelte';
  import { toast, toastFailure } from '../components/toasts.svelte.ts';

  const AT_ONCE = 10;

  let { agent, onsaved }: { agent: AgentDetail; onsaved: (saved: AgentDetail) => void } = $props();
  let shown = $state(AT_ONCE);
  const { id, version: basedOn } = $derived(agent);
  const query = live(() => (void basedOn, api.listRevisions(id)));

  async function restore(revision: string) {
    const wanted: AgentRestore = { revision, basedOn };
    onsaved(await api.restoreRevision(id, wanted));
    toast('Restored, as a new version.');
  }
</script>

{#if agent.historyProblem}<Notice tone="waiting"><Text text={agent.historyProblem} /></Notice>{/if}
<Loaded {query}>
  {#snippet children(revisions)}
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (the keyboard must be able to scroll it) -->
    <section class="scrolls stack versions" aria-label="Versions" tabindex="0">
      {#each revisions.slice(0, shown) as { id, version, at, author, message, diff }, index (id)}
        <div class="stack revision" data-testid="revision">
          <div class="row">
            <strong class="truncate"><Text text={message.split('\n').at(-1) ?? ''} /></strong>
            <span class="grow truncate muted small">
              <Time {at} /> · <Text text={author} /> · version <code>{version.slice(0, 7)}</code>
            </span>
            {#if version !== agent.version}
              <Button
                aria-label="Restore version {version.slice(0, 7)}"
                onclick={() => restore(id).catch(toastFailure)}
              >
                Restore
              </Button>
            {:else if !index}
              <Badge tone="accent">Current</Badge>
            {/if}
          </div>
          <DiffView {diff} />
        </div>
      {:else}
        <Empty icon={GitCommitHorizontal} title="No history yet">Every change of the file becomes a git commit.</Empty>
      {/each}
      {#if revisions.length > shown}<Button onclick={() => (shown += AT_ONCE)}>Show older</Button>{/if}
    </section>
  {/snippet}
</Loaded>

<style>
  .versions {
    gap: var(--space-5);
  }
  .revision {
    gap: var(--space-2);
  }
</style>
