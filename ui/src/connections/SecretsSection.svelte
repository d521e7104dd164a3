<!-- @component The names of stored passwords and keys, and where they are kept. A value never comes back. -->
<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import Button from '../components/Button.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Section from '../components/Section.svelte';
  import Text from '../components/Text.svelte';
  import Time from '../components/Time.svelte';
  import FormDialog from '../components/FormDialog.svelte';
  import Rows from '../components/Rows.svelte';
  import SecretDialog from './SecretDialog.svelte';

  const PLACES = { keychain: 'In the system keychain', file: 'In an unencrypted file that only you can read' };

  const query = live(api.listSecrets, ['settings']);
  let setting = $state<{ replacing?: string }>();
  let removing = $state<string>();
</script>

<Section title="Passwords and keys">
  {#snippet actions()}<Button icon={Plus} onclick={() => (setting = {})}>Add secret</Button>{/snippet}
  <Loaded {query}>
    {#snippet children(secrets)}
      <Rows label="Passwords and keys">
        {#each secrets as { id, store, setAt } (id)}
          <li class="row">
            <div class="grow">
              <strong><Text text={id} /></strong>
              <p class="muted small">Set <Time at={setAt} /> · {PLACES[store]}</p>
            </div>
            <Button aria-label="Replace {id}" onclick={() => (setting = { replacing: id })}>Replace</Button>
            <Button aria-label="Remove {id}" onclick={() => (removing = id)}>Remove</Button>
          </li>
        {:else}
          <li class="muted">None yet. When a server needs a password or key, keep it here and out of the settings.</li>
        {/each}
      </Rows>
    {/snippet}
  </Loaded>
</Section>

{#if setting}
  <SecretDialog {...setting} taken={query.value?.map(({ id }) => id) ?? []} onclose={() => (setting = undefined)} />
{:else if removing}
  {const name = $derived(removing)}
  <FormDialog
    title="Remove {removing}?"
    action="Remove"
    destructive
    onsubmit={() => api.removeSecret(name)}
    onclose={() => (removing = undefined)}
  >
    Whatever uses it stops working until you add it again. This cannot be undone.
  </FormDialog>
{/if}
