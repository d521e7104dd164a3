<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import type { NewAgent } from '../api/types.ts';
  import FormDialog from '../components/FormDialog.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Option from '../components/Option.svelte';
  import TextField from '../components/TextField.svelte';
  import { router } from '../shell/router.svelte.ts';
  import { agentPath, idOf } from './agents.ts';

  let { onclose }: { onclose: () => void } = $props();
  const templates = live(api.listAgentTemplates);
  let template = $state('blank');
  let typed = $state<string>();
  const name = $derived(typed ?? (template === 'blank' ? 'my-agent' : template));

  async function create() {
    const wanted: NewAgent = { id: idOf(name), template };
    router.go(agentPath((await api.createAgent(wanted)).id));
  }
</script>

<FormDialog title="New agent" action="Create" onsubmit={create} {onclose}>
  <TextField label="Name" hint="It starts switched off." required bind:value={() => name, (value) => (typed = value)} />
  <fieldset>
    <legend><strong>Start from</strong></legend>
    <Loaded query={templates}>
      {#snippet children(all)}
        {#each all as { id, description } (id)}
          <Option type="radio" name="template" {description} checked={template === id} onchange={() => (template = id)}>
            {id}
          </Option>
        {/each}
      {/snippet}
    </Loaded>
  </fieldset>
</FormDialog>
