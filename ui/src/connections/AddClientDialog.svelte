<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import type { IssuedClient, NewClient } from '../api/types.ts';
  import TextField from '../components/TextField.svelte';
  import FormDialog from '../components/FormDialog.svelte';
  import { getHost } from '../shell/host.ts';
  import type { Access } from './clients.ts';
  import GrantPicker from './GrantPicker.svelte';
  import TriggerPicker from './TriggerPicker.svelte';

  let { onissued, onclose }: { onissued: (issued: IssuedClient) => void; onclose: () => void } = $props();
  let name = $state('');
  let access = $state<Access>();
  let triggers = $state<string[]>([]);
  const host = getHost();

  async function add() {
    const client: NewClient = { name, grant: { servers: host.setUp.map(({ id }) => id), ...access, triggers } };
    onissued(await api.addClient(client));
  }
</script>

<FormDialog title="Add a client" action="Add" onsubmit={add} {onclose}>
  <TextField label="Name" hint="You will see it on its requests and in Activity." required bind:value={name} />
  <GrantPicker legend="It may use" bind:access />
  <TriggerPicker bind:triggers />
</FormDialog>
