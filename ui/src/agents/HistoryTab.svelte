<script lang="ts">
  import GitCommitHorizontal from '@lucide/svelte/icons/git-commit-horizontal';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import { Task } from '../api/task.svelte.ts';
  import type { AgentDetail, AgentRevision } from '../api/types.ts';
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

  const task = new Task();

  /** "prompt, schedule and tools". */
  const inWords = (names: string[]) => new Intl.ListFormat('en-GB').format(names);

  async function restore({ id: revision, version, restores }: AgentRevision) {
    const saved = await api.restoreRevision(id, { revision, basedOn });
    onsaved(saved);
    const stays = `The agent stays ${saved.isSwitchedOn ? 'on' : 'off'}.`;
    toast(`Restored the ${inWords(restores)} of version ${version.slice(0, 7)}. ${stays}`);
  }

  function choose(click: MouseEvent, revision: AgentRevision) {
    // By the second click of a double click, another version may have moved under the pointer.
    if (click.detail < 2) void task.run(() => restore(revision).catch(toastFailure));
  }
</script>

{#if agent.historyProblem}<Notice tone="waiting"><Text text={agent.historyProblem} /></Notice>{/if}
<Loaded {query}>
  {#snippet children(revisions)}
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (the keyboard must be able to scroll it) -->
    <section class="scrolls stack versions" aria-label="Versions" tabindex="0">
      {#each revisions.slice(0, shown) as revision, index (revision.id)}
        {const { version, at, author, message, diff, restores } = $derived(revision)}
        <div class="stack revision" data-testid="revision">
          <div class="row">
            <div class="grow">
              <strong><Text text={message.split('\n').at(-1) ?? ''} /></strong>
              <p class="muted small">
                <span class="version">version <code>{version.slice(0, 7)}</code></span> · <Time {at} /> ·
                <Text text={author} />
              </p>
              {#if restores.length}<p class="muted small">
                  Restoring changes the <Text text={inWords(restores)} />.
                </p>{/if}
            </div>
            {#if restores.length}
              <Button aria-label="Restore version {version.slice(0, 7)}" onclick={(click) => choose(click, revision)}>
                Restore
              </Button>
            {:else if !index && version === agent.version}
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
  .version {
    white-space: nowrap;
  }
  .revision {
    gap: var(--space-2);
  }
</style>
