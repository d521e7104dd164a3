<script lang="ts">
  import { untrack } from 'svelte';
  import type { ModelApi, ModelForm } from '../../../api/types.ts';
  import Disclosure from '../../../components/Disclosure.svelte';
  import Option from '../../../components/Option.svelte';
  import TextField from '../../../components/TextField.svelte';
  import type { Choice } from '../../../components/types.ts';
  import { AccountTest } from '../../account-test.svelte.ts';
  import AccountDialog from '../../AccountDialog.svelte';
  import type { DialogProps } from '../../accounts.ts';
  import Choose from '../../Choose.svelte';
  import { MODEL_PRESETS, type ModelPreset } from './presets.ts';

  const PROVIDERS = [
    ...MODEL_PRESETS.map((value) => ({ value, label: value.label })),
    { value: undefined, label: 'Another server' },
  ];
  const APIS: Choice<ModelApi>[] = [
    { value: 'openai', label: 'Chat Completions, as OpenAI does' },
    { value: 'anthropic', label: 'Messages, as Anthropic does' },
  ];
  const TOKENS = { optional: true, inputmode: 'numeric', pattern: '\\d{1,9}', title: 'Digits, such as 32768' } as const;

  let { held, taken = [], ...dialog }: DialogProps<'model'> = $props();
  const list = $props.id();
  const test = new AccountTest();
  const stored = untrack(() => held?.form);
  /** The first provider needs no name. Its id is empty, and it is the default unless another is chosen. */
  const needsName = untrack(() => !held && taken.length > 0);
  const hasOthers = untrack(() => taken.some((id) => id !== held?.id));
  const first = stored
    ? MODEL_PRESETS.find(({ api, baseUrl }) => api === stored.api && baseUrl === stored.baseUrl)
    : MODEL_PRESETS[0];
  const start = stored ?? first;

  let preset = $state.raw(first);
  const typed = $state({
    name: start?.name ?? '',
    api: start?.api ?? 'anthropic',
    baseUrl: start?.baseUrl ?? '',
    model: start?.model ?? '',
    key: '',
    workspaceId: stored?.workspaceId ?? '',
    contextTokens: String(stored?.contextTokens ?? ''),
    maxReplyTokens: String(stored?.maxReplyTokens ?? ''),
    isDefault: stored?.isDefault ?? false,
  });
  const price = $state({ input: '', output: '' });
  /** What the last test listed. It stays while one of them is typed. */
  let models = $state.raw<string[]>([]);
  $effect(() => {
    if (test.findings[0]) models = test.findings[0].offers;
  });

  const keepsKey = $derived(held?.details.hasKey && typed.baseUrl.trim() === held.form.baseUrl);
  const priced = $derived(!!(price.input || price.output));
  const priceField = $derived({ required: priced, pattern: '\\d+(\\.\\d+)?', title: 'Dollars, such as 2.50' });

  /** What was typed for one provider, its key above all, must not go to another. */
  function choose(chosen: ModelPreset | undefined) {
    if (chosen === preset) return;
    const { name = '', api = 'openai', baseUrl = '', model = '' } = chosen ?? {};
    Object.assign(typed, {
      name,
      api,
      baseUrl,
      model,
      key: '',
      workspaceId: '',
      contextTokens: '',
      maxReplyTokens: '',
    });
    Object.assign(price, { input: '', output: '' });
    [preset, models] = [chosen, []];
  }

  function tokens(text: string): number | undefined {
    if (!/^\d{0,9}$/.test(text.trim())) throw new Error('Under More settings, write tokens in digits, such as 32768.');
    return text.trim() ? Number(text) : undefined;
  }

  const form = (): ModelForm => ({
    name: needsName ? typed.name : (stored?.name ?? undefined),
    isNew: !stored,
    isDefault: hasOthers ? typed.isDefault : undefined,
    api: typed.api,
    baseUrl: typed.baseUrl,
    model: typed.model,
    key: typed.key.trim() || undefined,
    workspaceId: typed.api === 'anthropic' ? typed.workspaceId : undefined,
    contextTokens: tokens(typed.contextTokens),
    maxReplyTokens: tokens(typed.maxReplyTokens),
    price: priced ? price : undefined,
  });
</script>

<AccountDialog kind="model" title="Model for agents" {form} {test} {...dialog}>
  <Choose label="Provider" options={PROVIDERS} bind:value={() => preset, choose} />
  {#if !preset}<Choose label="It speaks" options={APIS} bind:value={typed.api} />{/if}
  {#if needsName}
    <TextField label="Name" hint="Agents choose this provider by it." required bind:value={typed.name} />
  {/if}
  <TextField
    label="Address"
    hint={preset?.advice ?? (!preset && typed.api === 'openai' ? 'It usually ends in /v1.' : undefined)}
    required
    bind:value={typed.baseUrl}
  />
  <TextField
    label="API key"
    type="password"
    hint={keepsKey
      ? 'Leave it empty to keep the one that is stored.'
      : (preset?.keyHint ?? 'A local server may need none.')}
    bind:value={typed.key}
  />
  <TextField
    label="Model"
    hint="Test lists the choices, and has this one call a tool. That costs a few hundred tokens."
    required
    {list}
    bind:value={typed.model}
  />
  <datalist id={list}>
    {#each models as id, index (index)}<option value={id}></option>{/each}
  </datalist>
  {#if hasOthers}
    <Option
      description="Agents that name no model use this one."
      disabled={stored?.isDefault}
      checked={typed.isDefault}
      onchange={() => (typed.isDefault = !typed.isDefault)}
    >
      Make it the default
    </Option>
  {/if}
  <Disclosure label="Set this model’s price">
    <div class="row">
      <TextField label="$ for a million tokens in" {...priceField} bind:value={price.input} />
      <TextField label="$ for a million tokens out" {...priceField} bind:value={price.output} />
    </div>
  </Disclosure>
  <Disclosure label="More settings">
    <div class="stack">
      {#if typed.api === 'anthropic'}
        <TextField
          label="Workspace id"
          optional
          hint="For a key that is not tied to one workspace."
          bind:value={typed.workspaceId}
        />
      {/if}
      <TextField
        label="Context window"
        hint="In tokens, for a server that does not say."
        {...TOKENS}
        bind:value={typed.contextTokens}
      />
      <TextField
        label="Longest reply"
        hint="In tokens, thinking included. Usually 64000."
        {...TOKENS}
        bind:value={typed.maxReplyTokens}
      />
    </div>
  </Disclosure>
</AccountDialog>
