<script lang="ts">
  import { agentPath } from '../agents/agents.ts';
  import type { Run, Traced } from '../api/types.ts';
  import CallLinks from '../calls/CallLinks.svelte';
  import PreviewView from '../calls/PreviewView.svelte';
  import Badge from '../components/Badge.svelte';
  import Disclosure from '../components/Disclosure.svelte';
  import Facts from '../components/Facts.svelte';
  import Text from '../components/Text.svelte';
  import { fullTime } from '../format/time.ts';
  import { count } from '../format/words.ts';

  let { change, run }: { change: Traced; run?: Run } = $props();
  const { preview, authority, grounds, decidedBy, reads, readCount } = $derived(change);
  const edited = $derived(Object.keys(grounds.edits).join(' and '));
</script>

<article class="panel stack" data-testid="traced">
  <div class="row">
    <h2 class="grow"><Text text={preview.title} /> <span class="muted">· <Text text={preview.subject} /></span></h2>
    {#if change.isUndone}<Badge>Undone</Badge>{/if}
    {#if change.state === 'unknown'}<Badge tone="waiting">Outcome unknown</Badge>{/if}
    <a class="small" href="#/activity/{change.chainId}/{change.id}">{fullTime(change.at)}</a>
  </div>
  <Facts>
    <dt>Made by</dt>
    <dd>
      <Text text={change.caller.name} />
      {#if run?.version}
        <span class="muted">·</span>
        <a href="#{agentPath(run.agentId)}/history">version <code>{run.version.slice(0, 7)}</code></a>
      {/if}
      {#if run?.model}<span class="muted">· <Text text={run.model} /></span>{/if}
    </dd>
    <dt>Allowed by</dt>
    <dd>
      {#if authority.type === 'rule'}
        Your rule: <Text text={authority.rule.words} />
      {:else}
        <Text text={decidedBy ?? "Its tool's policy"} />{edited && `, who edited its ${edited}`}{grounds.rehearsal &&
          ', from a rehearsal'}
      {/if}
    </dd>
    <dt>Had read</dt>
    <dd>
      {#each run?.news ?? [] as { what, items } (what)}<p>Was told of <Text text={what} /> ({items.length})</p>{/each}
      {#if readCount > reads.length}<p class="muted">{count(readCount - reads.length, 'earlier read')}, then:</p>{/if}
      {#if reads.length}<CallLinks calls={reads} />{:else if !run?.news.length}<span class="muted">Nothing</span>{/if}
    </dd>
  </Facts>
  <Disclosure label="What changed"><div class="stack"><PreviewView blocks={preview.blocks} isPast /></div></Disclosure>
</article>

<style>
  article {
    padding: var(--space-3) var(--space-4);
  }
  h2 {
    font-size: var(--size-body);
  }
  h2 span {
    font-weight: normal;
  }
</style>
