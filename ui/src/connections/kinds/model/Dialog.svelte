<script lang="ts">
  import { untrack } from 'svelte';
  import type { ModelForm } from '../../../api/types.ts';
  import Disclosure from '../../../components/Disclosure.svelte';
  import TextField from '../../../components/TextField.svelte';
  import { AccountTest } from '../../account-test.svelte.ts';
  import AccountDialog from '../../AccountDialog.svelte';
  import type { DialogProps } from '../../accounts.ts';

  let { held, usual, ...dialog }: DialogProps<'model'> = $props();
  const list = $props.id();
  const test = new AccountTest();
  const start = untrack(() => held?.form ?? usual);
  const typed = $state({ baseUrl: start?.baseUrl ?? '', model: start?.model ?? '', key: '' });
  /** What the last test listed. It stays while one of them is typed. */
  let models = $state.raw<string[]>([]);
  $effect(() => {
    if (test.findings[0]) models = test.findings[0].offers;
  });
  const price = $state({ input: '', output: '' });

  const keepsKey = $derived(held?.details.hasKey && typed.baseUrl.trim() === held.form.baseUrl);
  const priced = $derived(!!(price.input || price.output));
  const priceField = $derived({ required: priced, pattern: '\\d+(\\.\\d+)?', title: 'Dollars, such as 2.50' });
  const form = (): ModelForm => ({ ...typed, key: typed.key.trim() || undefined, price: priced ? price : undefined });
</script>

<AccountDialog kind="model" title="Model for agents" {form} {test} {...dialog}>
  <TextField
    label="API key"
    type="password"
    hint={keepsKey ? 'Leave it empty to keep the one that is stored.' : 'A local server may need none.'}
    bind:value={typed.key}
  />
  <TextField
    label="Address"
    hint="Anthropic’s, or any server that speaks its Messages API."
    required
    bind:value={typed.baseUrl}
  />
  <TextField
    label="Model"
    hint="For agents that name none. Test lists the choices."
    required
    {list}
    bind:value={typed.model}
  />
  <datalist id={list}>
    {#each models as id, index (index)}<option value={id}></option>{/each}
  </datalist>
  <Disclosure label="Set this model’s price">
    <div class="row">
      <TextField label="$ for a million tokens in" {...priceField} bind:value={price.input} />
      <TextField label="$ for a million tokens out" {...priceField} bind:value={price.output} />
    </div>
  </Disclosure>
</AccountDialog>
