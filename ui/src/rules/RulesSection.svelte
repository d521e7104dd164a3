<script lang="ts">
  import Pencil from '@lucide/svelte/icons/pencil';
  import Plus from '@lucide/svelte/icons/plus';
  import Trash from '@lucide/svelte/icons/trash';
  import { api } from '../api/endpoints.ts';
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
  import RuleDialog from './RuleDialog.svelte';
  import { useOf, VERDICTS } from './rules.ts';

  const query = live(api.listRules, ['rules', 'approval']);
  let adding = $state(false);
  let editing = $state.raw<Rule>();
  let removing = $state.raw<Rule>();
</script>

<Section title="Rules">
  {#snippet actions()}<Button icon={Plus} onclick={() => (adding = true)}>New rule…</Button>{/snippet}
  <Loaded {query}>
    {#snippet children(rules)}
      <Rows label="Rules">
        {#each rules as rule (rule.id)}
          {const { id, words, terms, isOn, notice } = $derived(rule)}
          {const hasExpired = $derived(!!terms.expiresAt && terms.expiresAt <= Date.now())}
          <li class="row" data-testid="rule">
            <Badge tone={hasExpired || !isOn ? 'neutral' : VERDICTS[terms.verdict].tone}>
              {hasExpired ? 'Expired' : VERDICTS[terms.verdict].label}
            </Badge>
            <div class="grow">
              <Text text={words} />
              {#if notice}
                <p class="small"><strong>Switched off.</strong> <Text text={notice} /></p>
              {:else if terms.verdict === 'allow'}
                <p class="muted small">{useOf(rule)}</p>
              {/if}
            </div>
            <Switch
              label="Switch on: {words}"
              on={isOn && !hasExpired}
              disabled={hasExpired}
              onchange={(on) => api.switchRule(id, { on }).catch(toastFailure)}
            />
            <Button variant="ghost" icon={Pencil} aria-label="Edit: {words}" onclick={() => (editing = rule)} />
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
{#if editing}<RuleDialog edited={editing} onclose={() => (editing = undefined)} />{/if}
{#if removing}
  {const { id, words } = $derived(removing)}
  <FormDialog
    title="Remove this rule?"
    action="Remove"
    destructive
    onsubmit={() => api.removeRule(id)}
    onclose={() => (removing = undefined)}
  >
    <Text text={words} />
  </FormDialog>
{/if}
