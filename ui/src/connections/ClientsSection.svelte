<!-- @component The clients that belong to none of `apps`. -->
<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import type { Client, IssuedClient } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Section from '../components/Section.svelte';
  import Text from '../components/Text.svelte';
  import AddClientDialog from './AddClientDialog.svelte';
  import ClientSummary from './ClientSummary.svelte';
  import FormDialog from '../components/FormDialog.svelte';
  import GrantDialog from './GrantDialog.svelte';
  import IssuedDialog from './IssuedDialog.svelte';
  import Rows from '../components/Rows.svelte';

  let { apps }: { apps: string[] } = $props();
  const query = live(api.listClients, ['clients']);
  let adding = $state(false);
  let issued = $state<IssuedClient>();
  let editing = $state<Client>();
  let revoking = $state<Client>();
</script>

<Section title="Other clients">
  {#snippet actions()}<Button icon={Plus} onclick={() => (adding = true)}>Add client</Button>{/snippet}
  <Loaded {query}>
    {#snippet children(clients)}
      <Rows label="Other clients">
        {#each clients.filter((client) => !apps.includes(client.name)) as client (client.id)}
          <li class="row">
            <div class="grow">
              <strong><Text text={client.name} /></strong>
              <ClientSummary {client} />
            </div>
            <Button aria-label="Edit access for {client.name}" onclick={() => (editing = client)}>Edit access</Button>
            <Button aria-label="Revoke {client.name}" onclick={() => (revoking = client)}>Revoke</Button>
          </li>
        {:else}
          <li class="muted">None yet. Add a client for any other AI app or script, and paste its config there.</li>
        {/each}
      </Rows>
    {/snippet}
  </Loaded>
</Section>

{#if adding}
  <AddClientDialog onissued={(client) => (issued = client)} onclose={() => (adding = false)} />
{:else if issued}
  <IssuedDialog {issued} onclose={() => (issued = undefined)} />
{:else if editing}
  <GrantDialog name={editing.name} client={editing} onclose={() => (editing = undefined)} />
{:else if revoking}
  {const { name } = $derived(revoking)}
  <FormDialog
    title="Revoke {revoking.name}?"
    action="Revoke"
    destructive
    onsubmit={() => api.revokeClient(name)}
    onclose={() => (revoking = undefined)}
  >
    Its token stops working at once, and its requests that wait for you are withdrawn. This cannot be undone.
  </FormDialog>
{/if}
