<script lang="ts">
  import type { EffectState, RehearsedEffect } from '../api/types.ts';
  import GroundsView from '../calls/GroundsView.svelte';
  import PreviewView from '../calls/PreviewView.svelte';
  import { LOOKS } from '../calls/states.ts';
  import Badge from '../components/Badge.svelte';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import type { Tone } from '../components/types.ts';
  import { revealed } from '../format/hidden.ts';

  const STATES: Record<EffectState, { label: string; tone: Tone }> = {
    ...LOOKS,
    planned: { label: 'Planned', tone: 'accent' },
    stale: { ...LOOKS.stale, tone: 'waiting' },
    applied: { label: 'Applied', tone: 'success' },
    undone: { label: 'Undone', tone: 'neutral' },
    dropped: { label: 'Dropped', tone: 'neutral' },
  };

  /** `ontick` is given while the effect can still be chosen. */
  let { effect, ticked, ontick }: { effect: RehearsedEffect; ticked: boolean; ontick?: (on: boolean) => void } =
    $props();
  const { preview, state: standing, message, appliedIn } = $derived(effect);
</script>

<article class="stack" data-testid="effect">
  <div class="row">
    {#if ontick}
      <input
        type="checkbox"
        aria-label="Apply {revealed(`${preview.title} · ${preview.subject}`)}"
        checked={ticked}
        onchange={({ currentTarget }) => ontick(currentTarget.checked)}
      />
    {/if}
    <p class="grow">
      <strong><Text text={preview.title} /></strong>
      {#if preview.subject}<span class="muted">· <Text text={preview.subject} /></span>{/if}
    </p>
    {#if appliedIn}<a class="small" href="#/activity/{appliedIn}">Show in Activity</a>{/if}
    {#if effect.wouldAsk && ontick}<Badge tone="waiting">Would ask</Badge>{/if}
    {#if !effect.undoable && ontick}<Badge>Cannot be undone</Badge>{/if}
    <Badge tone={STATES[standing].tone}>{STATES[standing].label}</Badge>
  </div>
  {#if message}<Notice tone={standing === 'failed' ? 'danger' : 'waiting'}><Text text={message} /></Notice>{/if}
  {#if effect.wouldAsk && ontick}
    <GroundsView grounds={effect.grounds} />
    {#if effect.asksBecause}<Notice tone="waiting"><Text text={effect.asksBecause} /></Notice>{/if}
  {/if}
  <PreviewView blocks={preview.blocks} />
</article>

<style>
  article {
    padding-top: var(--space-3);
    border-top: 1px solid var(--line);
  }
</style>
