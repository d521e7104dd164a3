<!-- @component Every provider's models, to choose one from. The providers are asked when it opens. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import FormDialog from '../components/FormDialog.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Notice from '../components/Notice.svelte';
  import Option from '../components/Option.svelte';
  import Text from '../components/Text.svelte';
  import TextField from '../components/TextField.svelte';
  import { count } from '../format/words.ts';

  /** Of each provider's, since a router has hundreds. */
  const MOST_SHOWN = 8;

  let { model, onchoose, onclose }: { model: string; onchoose: (model: string) => void; onclose: () => void } =
    $props();
  const group = $props.id();
  const query = live(api.listModels, ['settings']);
  let chosen = $state(untrack(() => model));
  let search = $state('');
  const matches = (name: string) => name.toLowerCase().includes(search.trim().toLowerCase());
</script>

{#snippet option(value: string, label: string, description = '')}
  <Option type="radio" name={group} {description} checked={chosen === value} onchange={() => (chosen = value)}>
    <Text text={label} />
  </Option>
{/snippet}

<FormDialog title="This agent’s model" action="Use it" onsubmit={() => Promise.resolve(onchoose(chosen))} {onclose}>
  <TextField label="Find a model" type="search" bind:value={search} />
  <Loaded {query}>
    {#snippet children(offers)}
      <div>
        {@render option('', 'The default model', offers.find(({ isDefault }) => isDefault)?.models[0])}
        {#if model && !offers.some(({ models }) => models.includes(model))}
          {@render option(model, model, 'As the file has it')}
        {/if}
      </div>
      {#each offers as { provider, address, models, problem } (provider)}
        {const found = $derived(models.filter(matches))}
        {const shown = $derived(found.filter((name, at) => at < MOST_SHOWN || name === chosen))}
        <fieldset>
          <legend class="muted small"><Text text={address} /></legend>
          {#each shown as name, index (index)}
            {@render option(name, name)}
          {:else}
            <p class="muted">No model of this provider matches.</p>
          {/each}
          {#if found.length > shown.length}
            <p class="muted small">{count(found.length - shown.length, 'more model')}. Type to find one.</p>
          {/if}
          {#if problem}<Notice tone="waiting"><Text text={problem} /></Notice>{/if}
        </fieldset>
      {/each}
    {/snippet}
  </Loaded>
</FormDialog>
