<!-- @component What a rehearsal would change, to apply or to drop. -->
<script lang="ts">
  import Check from '@lucide/svelte/icons/check';
  import { SvelteMap } from 'svelte/reactivity';
  import { messageOf } from '../api/client.ts';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import { Task } from '../api/task.svelte.ts';
  import type { Applying, RehearsedEffect } from '../api/types.ts';
  import Markdown from '../calls/Markdown.svelte';
  import Button from '../components/Button.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import { count } from '../format/words.ts';
  import { concernsAgents } from './agents.ts';
  import ComparisonView from './ComparisonView.svelte';
  import EffectCard from './EffectCard.svelte';
  import FetchList from './FetchList.svelte';
  import RunBadge from './RunBadge.svelte';
  import { cost, isOpen, RUN_LOOKS } from './runs.ts';

  let { id }: { id: string } = $props();
  const query = live(
    () => api.getRehearsal(id),
    (event) => concernsAgents(event) || 'chainId' in event,
  );
  const task = new Task();
  /** The host keeps the ticks. These are on their way there. */
  const unsaved = new SvelteMap<string, boolean>();
  let saving = Promise.resolve();
  const isTicked = ({ id, tick, mayRepeat }: RehearsedEffect) => unsaved.get(id) ?? tick ?? !mayRepeat;
  /** Only an attempt to apply finds these, so they are kept here. */
  let stale = $state.raw<RehearsedEffect[]>([]);

  const isUndecided = ({ state }: RehearsedEffect) => ['planned', 'stale', 'failed'].includes(state);

  function setTick(effectId: string, on: boolean) {
    unsaved.set(effectId, on);
    // Ticking a change may be what another one lacked.
    if (on) stale = [];
    const save = async () => {
      await api.tickEffect(id, effectId, on);
      await query.refresh();
      if (unsaved.get(effectId) === on) unsaved.delete(effectId);
    };
    saving = saving.then(save).catch((failure: unknown) => void (task.error = messageOf(failure)));
  }

  /** With what the last attempt found. */
  function marked(effect: RehearsedEffect): RehearsedEffect {
    const found = isUndecided(effect) && isTicked(effect) ? stale.find(({ id }) => id === effect.id) : undefined;
    return found ? { ...effect, state: found.state, message: found.message } : effect;
  }

  const decide = (verb: 'apply' | 'drop', undecided: RehearsedEffect[]) =>
    task.run(async () => {
      const choice: Applying = {
        without: undecided.filter((effect) => !isTicked(effect)).map(({ id }) => id),
        despite: undecided.filter((effect) => effect.mayRepeat && isTicked(effect)).map(({ id }) => id),
      };
      await saving;
      const after = await (verb === 'apply' ? api.applyRehearsal(id, choice) : api.dropRehearsal(id));
      stale = after.effects.filter(({ state }) => state === 'stale');
      query.set(after);
    });
</script>

<Loaded {query}>
  {#snippet children(rehearsal)}
    {const { status, message, summary, chainId, comparison, fetches } = $derived(rehearsal)}
    {const effects = $derived(rehearsal.effects.map(marked))}
    {const undecided = $derived(effects.filter(isUndecided))}
    {const outdated = $derived(effects.filter(({ state }) => state === 'stale').length)}
    {const chosen = $derived(undecided.filter(isTicked))}
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (the keyboard must be able to scroll it) -->
    <section class="scrolls" aria-label="Rehearsal" tabindex="0">
      <div class="stack">
        <div class="row">
          <h3>Rehearsal</h3>
          <RunBadge {status} effects={effects.map(({ state }) => state)} />
          <span class="grow muted small">{cost(rehearsal)}</span>
          <a class="small" href="#/activity/{chainId}">Show its calls</a>
        </div>
        {#if message}<Notice tone={RUN_LOOKS[status].tone}><Text text={message} /></Notice>{/if}
        {#if summary}<div><Markdown text={summary} limit={600} /></div>{/if}
        {#if comparison && !isOpen(rehearsal)}<ComparisonView {comparison} />{/if}
        {#if fetches.length}<FetchList {fetches} />{/if}
        {#each effects as effect (effect.id)}
          <EffectCard
            {effect}
            ticked={isTicked(effect)}
            ontick={isUndecided(effect) && !isOpen(rehearsal) ? (on) => setTick(effect.id, on) : undefined}
          />
        {:else}
          <p class="muted">{isOpen(rehearsal) ? 'No change is planned yet.' : 'It would change nothing.'}</p>
        {/each}
      </div>
    </section>
    {#if task.error}
      <Notice tone="danger"><Text text={task.error} /></Notice>
    {:else if outdated}
      <Notice tone="waiting">
        {count(outdated, 'change')} would not do what {outdated > 1 ? 'they show' : 'it shows'}. Change the ticks, or
        rehearse again.
      </Notice>
    {/if}
    {#if isOpen(rehearsal)}
      <div class="row">
        <span class="grow muted small">It reads for real, and changes nothing.</span>
        <Button busy={task.busy} onclick={() => task.run(() => api.stopRun(id))}>Stop</Button>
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
