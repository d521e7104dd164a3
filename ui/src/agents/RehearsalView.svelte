<!-- @component What a rehearsal would change, to apply or to drop. -->
<script lang="ts">
  import Check from '@lucide/svelte/icons/check';
  import { SvelteMap } from 'svelte/reactivity';
  import { api } from '../api/client.ts';
  import { live } from '../api/live.svelte.ts';
  import { Task } from '../api/task.svelte.ts';
  import type { Rehearsal, RehearsedEffect } from '../api/types.ts';
  import LongText from '../calls/LongText.svelte';
  import Button from '../components/Button.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import { count } from '../format/words.ts';
  import { concernsAgents } from './agents.ts';
  import ComparisonView from './ComparisonView.svelte';
  import EffectCard from './EffectCard.svelte';
  import RunBadge from './RunBadge.svelte';
  import { cost, isOpen, RUN_LOOKS } from './runs.ts';

  let { id }: { id: string } = $props();
  const query = live(
    () => api.get<Rehearsal>(`/rehearsals/${id}`),
    (event) => concernsAgents(event) || 'chainId' in event,
  );
  const task = new Task();
  /** What the owner has ticked or unticked. A possible duplicate starts unticked. */
  const ticks = new SvelteMap<string, boolean>();
  const isTicked = ({ id, mayRepeat }: RehearsedEffect) => ticks.get(id) ?? !mayRepeat;
  /** Only an attempt to apply finds these, so they are kept here. */
  let stale = $state.raw<RehearsedEffect[]>([]);

  const isUndecided = ({ state }: RehearsedEffect) => ['planned', 'stale', 'failed'].includes(state);

  const decide = (verb: 'apply' | 'drop', undecided: RehearsedEffect[]) =>
    task.run(async () => {
      const after = await api.post<Rehearsal>(`/rehearsals/${id}/${verb}`, {
        without: undecided.filter((effect) => !isTicked(effect)).map(({ id }) => id),
        despite: undecided.filter(({ id, mayRepeat }) => mayRepeat && ticks.get(id)).map(({ id }) => id),
      });
      stale = after.effects.filter(({ state }) => state === 'stale');
      query.set(after);
    });
</script>

<Loaded {query}>
  {#snippet children(rehearsal)}
    {const { status, message, summary, chainId, comparison } = $derived(rehearsal)}
    {const effects = $derived(rehearsal.effects.map((effect) => stale.find(({ id }) => id === effect.id) ?? effect))}
    {const undecided = $derived(effects.filter(isUndecided))}
    {const chosen = $derived(undecided.filter(isTicked))}
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (the keyboard must be able to scroll it) -->
    <section class="scrolls" aria-label="Rehearsal" tabindex="0">
      <div class="stack">
        <div class="row">
          <h3>Rehearsal</h3>
          <RunBadge {status} />
          <span class="grow muted small">{cost(rehearsal)}</span>
          <a class="small" href="#/activity/{chainId}">Show its calls</a>
        </div>
        {#if message}<Notice tone={RUN_LOOKS[status].tone}><Text text={message} /></Notice>{/if}
        {#if summary}<div class="muted"><LongText text={summary} limit={400} /></div>{/if}
        {#if comparison && !isOpen(rehearsal)}<ComparisonView {comparison} />{/if}
        {#each effects as effect (effect.id)}
          <EffectCard
            {effect}
            ticked={isTicked(effect)}
            ontick={isUndecided(effect) && !isOpen(rehearsal) ? (on) => ticks.set(effect.id, on) : undefined}
          />
        {:else}
          <p class="muted">{isOpen(rehearsal) ? 'No change is planned yet.' : 'It would change nothing.'}</p>
        {/each}
      </div>
    </section>
    {#if task.error}
      <Notice tone="danger"><Text text={task.error} /></Notice>
    {:else if stale.length}
      <Notice tone="waiting">
        {count(stale.length, 'change is', 'changes are')} out of date. Leave {stale.length > 1 ? 'them' : 'it'} out, or rehearse
        again.
      </Notice>
    {/if}
    {#if isOpen(rehearsal)}
      <div class="row">
        <span class="grow muted small">It reads for real, and changes nothing.</span>
        <Button busy={task.busy} onclick={() => task.run(() => api.post(`/runs/${id}/stop`))}>Stop</Button>
      </div>
    {:else if undecided.length}
      <div class="row">
        <span class="grow muted small">{undecided.length < effects.length ? '' : 'Nothing has been changed yet.'}</span>
        <Button disabled={task.busy} onclick={() => decide('drop', undecided)}>Drop</Button>
        <Button
          variant="primary"
          icon={Check}
          busy={task.busy}
          disabled={!chosen.length}
          onclick={() => decide('apply', undecided)}
        >
          Apply {count(chosen.length, 'change')}
        </Button>
      </div>
    {/if}
  {/snippet}
</Loaded>
