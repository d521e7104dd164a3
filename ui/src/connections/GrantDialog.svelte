<script lang="ts">
  import { untrack } from 'svelte';
  import type { Client } from '../api/types.ts';
  import { accessOf, saveGrant } from './clients.ts';
  import FormDialog from '../components/FormDialog.svelte';
  import GrantPicker from './GrantPicker.svelte';
  import TriggerPicker from './TriggerPicker.svelte';

  let { name, client, most, onclose }: { name: string; client: Client; most?: number; onclose: () => void } = $props();
  let access = $state(untrack(() => accessOf(client)));
  let triggers = $state(untrack(() => client.triggers));
</script>

<FormDialog title="Access for {name}" action="Save" onsubmit={() => saveGrant(client, access, triggers)} {onclose}>
  <GrantPicker legend="It may use" {most} bind:access />
  <TriggerPicker bind:triggers />
  <p class="muted small">This holds at once. Some apps show new tools only after a restart.</p>
</FormDialog>
