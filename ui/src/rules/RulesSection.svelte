<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import Trash from '@lucide/svelte/icons/trash';
  import { api } from '../api/client.ts';
  import { live } from '../api/live.svelte.ts';
  import type { Rule } from '../api/types.ts';
  import Badge from '../components/Badge.svelte';
  import Button from '../components/Button.svelte';
  import FormDialog from '../components/FormDialog.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Rows from '../components/Rows.svelte';
  import Section from '../components/Section.svelte';
  import Switch from '../components/Switch.svelte';
  import Text from '../components/Text.svelte';
  import { toastFailure } from '../components/toasts.svelte.ts';
  import { groupDigits } from '../format/money.ts';
  import { count } from '../format/words.ts';
  import RuleDialog from './RuleDialog.svelte';
  import { VERDICTS } from './rules.ts';

  const query = live(() => api.get<Rule[]>('/rules'), ['rules', 'approval']);
  let adding = $state(false);
  let removing = $state.raw<Rule>();

  function use({ used, terms }: Rule): string {
    const sum = terms.dailyAmount ? `, ${groupDigits(used.amount)} of ${groupDigits(terms.dailyAmount)}` : '';
    return `${count(used.calls, 'call')} in the last 24 hours${sum}`;
  }
</script>

<Section title="Rules">
  {#snippet actions()}<Button icon={Plus} onclick={() => (adding = true)}>New rule…</Button>{/snippet}
  <Loaded {query}>
    {#snippet children(rules)}
      <Rows label="Rules">
        {#each rules as rule (rule.id)}
          {const { id, words, terms, isOn } = $derived(rule)}
          {const hasExpired = $derived(!!terms.expiresAt && terms.expiresAt <= Date.now())}
          <li class="row" data-testid="rule">
            <Badge tone={hasExpired || !isOn ? 'neutral' : VERDICTS[terms.verdict].tone}>
              {hasExpired ? 'Expired' : VERDICTS[terms.verdict].label}
            </Badge>
            <div class="grow">
              <Text text={words} />
              {#if terms.verdict === 'allow'}<p class="muted small">{use(rule)}</p>{/if}
            </div>
            <Switch
              label="Switch on: {words}"
              on={isOn && !hasExpired}
              disabled={hasExpired}
              onchange={(on) => api.put(`/rules/${id}/switch`, { on }).catch(toastFailure)}
            />
            <Button variant="ghost" icon={Trash} aria-label="Remove: {words}" onclick={() => (removing = rule)} />
          </li>
        {:else}
          <li class="muted">No rules yet. On a card in the Inbox, “Always allow like this…” makes one.</li>
        {/each}
      </Rows>
    {/snippet}
  </Loaded>
</Section>
{#if adding}<RuleDialog onclose={() => (adding = false)} />{/if}
{#if removing}
  {const { id, words } = $derived(removing)}
  <FormDialog
    title="Remove this rule?"
    action="Remove"
    destructive
    onsubmit={() => api.delete(`/rules/${id}`)}
    onclose={() => (removing = undefined)}
  >
    <Text text={words} />
  </FormDialog>
{/if}
