<script lang="ts">
  import { untrack } from 'svelte';
  import { api } from '../api/client.ts';
  import type { ModelAccount, ModelForm } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import Disclosure from '../components/Disclosure.svelte';
  import FormDialog from '../components/FormDialog.svelte';
  import TextField from '../components/TextField.svelte';
  import { ModelTest } from './model-test.svelte.ts';
  import ModelTestResult from './ModelTestResult.svelte';

  let { account, onclose }: { account: ModelAccount; onclose: () => void } = $props();
  const list = $props.id();
  const test = new ModelTest();
  const typed = $state(untrack(() => ({ baseUrl: account.baseUrl, model: account.model, key: '' })));
  const price = $state({ input: '', output: '' });

  const keepsKey = $derived(account.hasKey && typed.baseUrl.trim() === account.baseUrl);
  const form: ModelForm = $derived({ ...typed, key: typed.key.trim() || undefined });
  const priced = $derived(!!(price.input || price.output));
  const priceField = $derived({ required: priced, pattern: '\\d+(\\.\\d+)?', title: 'Dollars, such as 2.50' });
</script>

<FormDialog
  title="Model for agents"
  action="Save"
  onsubmit={() => api.put('/model', { ...form, price: priced ? price : undefined })}
  {onclose}
>
  <TextField
    label="API key"
    type="password"
    hint={keepsKey ? 'Leave it empty to keep the one that is stored.' : 'A local server may need none.'}
    bind:value={typed.key}
    oninput={() => test.clear()}
  />
  <TextField
    label="Address"
    hint="Anthropic’s, or any server that speaks its Messages API."
    required
    bind:value={typed.baseUrl}
    oninput={() => test.clear()}
  />
  <TextField
    label="Model"
    hint="For agents that name none. Test lists the choices."
    required
    {list}
    bind:value={typed.model}
  />
  <datalist id={list}>
    {#each test.models ?? [] as { id, name }, index (index)}<option value={id}>{name}</option>{/each}
  </datalist>
  <Disclosure label="Set this model’s price">
    <div class="row">
      <TextField label="$ for a million tokens in" {...priceField} bind:value={price.input} />
      <TextField label="$ for a million tokens out" {...priceField} bind:value={price.output} />
    </div>
  </Disclosure>
  <p><Button busy={test.busy} onclick={() => test.of(form)}>Test</Button></p>
  <ModelTestResult {test} model={typed.model} />
</FormDialog>
