<script lang="ts">
  import { untrack } from 'svelte';
  import { api } from '../api/endpoints.ts';
  import type { AgentDetail } from '../api/types.ts';
  import FormDialog from '../components/FormDialog.svelte';
  import TextField from '../components/TextField.svelte';
  import { idOf } from './agents.ts';

  let { id, onsaved, onclose }: { id: string; onsaved: (saved: AgentDetail) => void; onclose: () => void } = $props();
  let name = $state(untrack(() => id));

  const rename = async () => onsaved(await api.renameAgent(id, { id: idOf(name) }));
</script>

<FormDialog title="Rename {id}" action="Rename" onsubmit={rename} {onclose}>
  <TextField label="Name" hint="It keeps its runs, rules, notepad, history and webhooks." required bind:value={name} />
</FormDialog>
