<script lang="ts">
  import { api } from '../api/client.ts';
  import type { IssuedClient, NewClient } from '../api/types.ts';
  import TextField from '../components/TextField.svelte';
  import FormDialog from '../components/FormDialog.svelte';
  import ServerPicker from './ServerPicker.svelte';

  let { onissued, onclose }: { onissued: (issued: IssuedClient) => void; onclose: () => void } = $props();
  let name = $state('');
  let servers = $state<string[]>();

  async function add() {
    const client: NewClient = { name, grant: servers && { servers, triggers: [] } };
    onissued(await api.post('/clients', client));
  }
</script>

<FormDialog title="Add a client" action="Add" onsubmit={add} {onclose}>
  <TextField label="Name" hint="You will see it on its requests and in Activity." required bind:value={name} />
  <ServerPicker legend="It may use" bind:servers />
</FormDialog>
