<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import type { Policy, RuleTerms } from '../api/types.ts';
  import Field from '../components/Field.svelte';
  import Select from '../components/Select.svelte';
  import TextField from '../components/TextField.svelte';
  import type { Choice } from '../components/types.ts';
  import { fullTime } from '../format/time.ts';
  import { count } from '../format/words.ts';
  import { getHost } from '../shell/host.ts';
  import CurrencyField from './CurrencyField.svelte';
  import { SAME_END, type RuleDraft } from './draft.svelte.ts';

  interface Props {
    draft: RuleDraft;
    /** What the draft started from, unless the rule is new. */
    start?: RuleTerms;
    isFromCard: boolean;
    /** The currency that the rule takes while none is chosen. */
    settled?: string | null;
  }

  const VERDICTS: Choice<Policy>[] = [
    { value: 'allow', label: 'Allow without asking' },
    { value: 'ask', label: 'Always ask' },
    { value: 'deny', label: 'Refuse' },
  ];
  const OTHERWISE: Choice<Policy | ''>[] = [
    { value: '', label: 'As usual' },
    { value: 'ask', label: 'Ask' },
    { value: 'deny', label: 'Refuse' },
  ];
  const SPANS = [0, 1, 7, 30, 90].map((value) => ({ value, label: value ? count(value, 'day') : 'Until I remove it' }));

  let { draft = $bindable(), start, isFromCard, settled }: Props = $props();
  const host = getHost();
  const callers = live(api.listCallers);
  const allows = $derived(draft.verdict === 'allow');
  const verdicts = $derived<Choice<Policy | ''>[]>(
    draft.verdict ? VERDICTS : [{ value: '', label: 'Choose…' }, ...VERDICTS],
  );
  const tools = $derived(draft.tools);
  const sendsToItsServer = $derived(!draft.limit && tools.some(({ traits }) => traits.sendsOutside));
  const spans = $derived(
    start?.expiresAt ? [{ value: SAME_END, label: `Until ${fullTime(start.expiresAt)}` }, ...SPANS] : SPANS,
  );
  const who = $derived([
    { value: '', label: 'Anyone' },
    ...(callers.value ?? []).map(({ id, name }) => ({ value: id, label: name })),
  ]);
  const what = $derived([
    { value: '', label: 'All that change or send' },
    ...tools.map(({ name, title }) => ({ value: name, label: title })),
  ]);
</script>

{#snippet choose<T extends string | number>(label: string, options: Choice<T>[], value: T, set: (value: T) => void)}
  <Field {label}>
    {#snippet children(control)}<Select {...control} {options} bind:value={() => value, set} />{/snippet}
  </Field>
{/snippet}

<div class="fields">
  {#if !start}
    {@render choose('The rule will', verdicts, draft.verdict, (verdict) => (draft.verdict = verdict))}
    {@render choose(
      'Server',
      host.setUp.map(({ id, title }) => ({ value: id, label: title })),
      draft.server,
      (server) => ([draft.server, draft.tool] = [server, '']),
    )}
  {/if}
  {@render choose('Who', who, draft.callerId, (id) => (draft.callerId = id))}
  {@render choose('Tool', what, draft.tool, (tool) => (draft.tool = tool))}
  {#if draft.limit === 'amount'}
    <TextField label={allows ? 'Up to, each' : 'Over'} inputmode="decimal" bind:value={draft.amount} />
    {#if allows}<TextField label="Up to, in 24 hours" inputmode="decimal" bind:value={draft.dailyAmount} />{/if}
    {#if !isFromCard && !start?.samplesOnly}
      <CurrencyField server={draft.server} {allows} {settled} bind:value={draft.currency} />
    {/if}
  {:else if draft.limit === 'folders'}
    <TextField label="Folders or notes" placeholder="CRM/, Daily/" bind:value={draft.folders} />
  {:else if draft.limit === 'recipients'}
    <TextField label="Domains or addresses" placeholder="example.com" bind:value={draft.recipients} />
  {:else if draft.limit === 'hosts'}
    <TextField label="Hosts" placeholder="example.com" bind:value={draft.hosts} />
  {/if}
  {#if allows && (draft.limit !== 'amount' || start?.dailyCalls)}
    <TextField label="Calls in 24 hours" inputmode="numeric" placeholder="Any number" bind:value={draft.dailyCalls} />
  {/if}
  {#if allows}{@render choose('Anything else', OTHERWISE, draft.otherwise, (then) => (draft.otherwise = then))}{/if}
  {@render choose('Lasts', spans, draft.days, (days) => (draft.days = days))}
</div>
{#if allows && draft.limit !== 'amount' && draft.limit !== 'hosts' && !sendsToItsServer}
  <label class="row">
    <input type="checkbox" bind:checked={draft.despiteCautions} />
    Also when the tool would have me look, as when it cannot be undone
  </label>
{/if}
{#if allows && (sendsToItsServer || start?.despiteOutsideText)}
  <label class="row">
    <input type="checkbox" bind:checked={draft.despiteOutsideText} />
    Also after it has read mail, a web page or a hosted server's answer
  </label>
{/if}

<style>
  .fields {
    display: grid;
    grid-template-columns: repeat(2, minmax(0, 1fr));
    gap: var(--space-2) var(--space-3);
  }
  .fields :global(select) {
    width: 100%;
  }
</style>
