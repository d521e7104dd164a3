<!-- @component A new rule: in words as it is typed, and tried on past calls before it is saved. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { api } from '../api/client.ts';
  import { live } from '../api/live.svelte.ts';
  import { Task } from '../api/task.svelte.ts';
  import type { Backtest, RuleTerms } from '../api/types.ts';
  import Badge from '../components/Badge.svelte';
  import Button from '../components/Button.svelte';
  import Dialog from '../components/Dialog.svelte';
  import Notice from '../components/Notice.svelte';
  import Section from '../components/Section.svelte';
  import Text from '../components/Text.svelte';
  import Time from '../components/Time.svelte';
  import { count } from '../format/words.ts';
  import { getHost } from '../shell/host.ts';
  import { RuleDraft } from './draft.svelte.ts';
  import RuleFields from './RuleFields.svelte';
  import { VERDICTS } from './rules.ts';

  interface Props {
    /** From a card, which `onsaved` then approves. */
    proposed?: RuleTerms;
    onsaved?: () => Promise<unknown>;
    onclose: () => void;
  }

  let { proposed, onsaved, onclose }: Props = $props();
  const host = getHost();
  const task = new Task();
  let draft = $state.raw(untrack(() => new RuleDraft(() => host.setUp, proposed)));
  const trial = live(async () => api.post<Backtest>('/rule-checks', draft.terms));

  async function save() {
    if (!(await task.run(() => api.post('/rules', draft.terms)))) return;
    const afterwards = onsaved;
    onclose();
    await afterwards?.();
  }
</script>

<Dialog title={proposed ? 'Always allow like this' : 'New rule'} width={620} {onclose}>
  <div data-testid="rule-words">
    {#if trial.error ?? task.error}
      <Notice tone="danger"><Text text={trial.error ?? task.error ?? ''} /></Notice>
    {:else}
      <Notice tone="accent"><strong><Text text={trial.value?.words ?? '…'} /></strong></Notice>
    {/if}
  </div>
  <RuleFields bind:draft isFromCard={!!proposed} />
  {#if trial.value && !trial.error}
    {const { lookedAt, decided, overruled, calls } = $derived(trial.value)}
    <Section title="In the last 30 days" level={3}>
      <p class="muted">
        {lookedAt ? `It would have decided ${decided} of ${count(lookedAt, 'such call')}.` : 'There was no such call.'}
      </p>
      {#if overruled}<Notice tone="waiting">
          It would have allowed {count(overruled, 'call')} that you denied.
        </Notice>{/if}
      {#if calls.length}
        <ul aria-label="Past calls">
          {#each calls as { id, headline, at, state, verdict } (id)}
            <li class="row">
              <Badge tone={VERDICTS[verdict].tone}>{VERDICTS[verdict].would}</Badge>
              <span class="grow truncate"><Text text={headline} /></span>
              <span class="muted small">{state} · <Time {at} /></span>
            </li>
          {/each}
        </ul>
      {/if}
    </Section>
  {/if}
  {#snippet actions()}
    <Button onclick={onclose}>Cancel</Button>
    <Button variant="primary" busy={task.busy} disabled={!trial.value || !!trial.error} onclick={save}>
      {proposed ? 'Save rule and approve' : 'Save rule'}
    </Button>
  {/snippet}
</Dialog>

<style>
  li {
    padding: 2px 0;
  }
</style>
