<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import Button from '../components/Button.svelte';
  import FormDialog from '../components/FormDialog.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Rows from '../components/Rows.svelte';
  import Section from '../components/Section.svelte';
  import Text from '../components/Text.svelte';
  import TextField from '../components/TextField.svelte';
  import { toastFailure } from '../components/toasts.svelte.ts';

  const query = live(api.listAllowedHosts, ['settings']);
  /** What is typed, while the dialog is open. */
  let adding = $state<string>();
</script>

<Section title="Allowed web hosts">
  {#snippet actions()}<Button icon={Plus} onclick={() => (adding = '')}>Add host</Button>{/snippet}
  <Loaded {query}>
    {#snippet children(hosts)}
      <Rows label="Allowed web hosts">
        {#each hosts as host, index (index)}
          <li class="row">
            <strong class="grow"><Text text={host} /></strong>
            <Button aria-label="Remove {host}" onclick={() => api.disallowHost(host).catch(toastFailure)}>
              Remove
            </Button>
          </li>
        {:else}
          <li class="muted">None yet, so you are asked before every fetch: an address can carry your data out.</li>
        {/each}
      </Rows>
    {/snippet}
  </Loaded>
</Section>

{#if adding !== undefined}
  <FormDialog
    title="Allow a host"
    action="Allow"
    onsubmit={() => api.allowHost(adding ?? '')}
    onclose={() => (adding = undefined)}
  >
    <TextField
      label="Host"
      hint="Such as example.com, *.example.com or 127.0.0.1:8080. AI apps fetch from it without asking."
      required
      bind:value={adding}
    />
  </FormDialog>
{/if}
