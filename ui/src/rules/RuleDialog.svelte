<!-- @component A rule that is made or edited: in words as it is typed, and tried on past calls before it is saved. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import { Task } from '../api/task.svelte.ts';
  import type { Rule, RuleProposal } from '../api/types.ts';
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
  import { useOf, VERDICTS } from './rules.ts';

  interface Props {
    /** What a card proposes. `onsaved` then approves it. */
    card?: RuleProposal & { id: string; movesMoney: boolean };
    edited?: Rule;
    onsaved?: () => Promise<unknown>;
    onclose: () => void;
  }

  let { card, edited, onsaved, onclose }: Props = $props();
  const host = getHost();
  const task = new Task();
  const start = untrack(() => (card ?? edited)?.terms);
  // A rule may be about a server that is not set up just now, and must keep its limits.
  let draft = $state.raw(new RuleDraft(() => (start ? (host.servers.value ?? []) : host.setUp), start));
  const title = $derived(
    card?.raises ? 'Raise the rule’s limit' : card ? 'Always allow like this' : edited ? 'Edit rule' : 'New rule',
  );
  const forCard = $derived({ approval: card?.id });
  const trial = live(async () => {
    const { terms } = draft;
    return terms && (edited ? api.tryRuleEdit(edited.id, terms) : api.tryRule(forCard, terms));
  });

  async function save() {
    const { terms } = draft;
    if (!terms) return;
    const send = () => (edited ? api.editRule(edited.id, terms) : api.addRule(forCard, terms));
    if (!(await task.run(send))) return;
    const afterwards = onsaved;
    onclose();
    await afterwards?.();
  }
</script>

<Dialog {title} width={620} {onclose}>
  <div data-testid="rule-words">
    {#if trial.error ?? task.error}
      <Notice tone="danger"><Text text={trial.error ?? task.error ?? ''} /></Notice>
    {:else if !draft.verdict}
      <Notice>Choose what the rule will do.</Notice>
    {:else}
      <Notice tone="accent"><strong><Text text={trial.value?.words ?? '…'} /></strong></Notice>
    {/if}
  </div>
  {#if card?.movesMoney}
    <Notice tone="danger" title="Approving moves money">
      So does each later request that this rule allows, and you will not be asked about those.
    </Notice>
  {/if}
  <RuleFields bind:draft {start} isFromCard={!!card} settled={trial.error ? null : trial.value?.terms.currency} />
  {#if edited?.used.calls}<p class="muted">Still counted: {useOf(edited)}.</p>{/if}
  {#each trial.value?.replaces ?? [] as rule (rule.id)}
    <Notice title="It takes the place of this rule">
      <p><Text text={rule.words} /></p>
      {#if rule.used.calls}<p class="muted">Still counted: {useOf(rule)}.</p>{/if}
    </Notice>
  {/each}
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
      {card ? 'Save rule and approve' : 'Save rule'}
    </Button>
  {/snippet}
</Dialog>

<style>
  li {
    padding: 2px 0;
  }
</style>
