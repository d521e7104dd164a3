<script lang="ts">
  import { untrack } from 'svelte';
  import type { Client } from '../api/types.ts';
  import { grantServers } from './clients.ts';
  import FormDialog from '../components/FormDialog.svelte';
  import ServerPicker from './ServerPicker.svelte';
  import TriggerPicker from './TriggerPicker.svelte';

  let { name, client, onclose }: { name: string; client: Client; onclose: () => void } = $props();
  let servers = $state(untrack(() => client.servers));
  let triggers = $state(untrack(() => client.triggers));
</script>

<FormDialog title="Access for {name}" action="Save" onsubmit={() => grantServers(client, servers, triggers)} {onclose}>
  <ServerPicker legend="It may use" bind:servers />
  <TriggerPicker bind:triggers />
  <p class="muted small">This holds at once. Some apps show new tools only after a restart.</p>
</FormDialog>
