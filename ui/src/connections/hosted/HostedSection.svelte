<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import { api } from '../../api/endpoints.ts';
  import { live } from '../../api/live.svelte.ts';
  import Button from '../../components/Button.svelte';
  import Loaded from '../../components/Loaded.svelte';
  import Rows from '../../components/Rows.svelte';
  import Section from '../../components/Section.svelte';
  import HostedDialog from './HostedDialog.svelte';
  import HostedRow from './HostedRow.svelte';

  const query = live(
    () => api.listHosted(),
    (event) => event.type === 'catalog' || (event.type === 'data' && event.server === 'servers'),
  );
  let adding = $state(false);
</script>

<Section title="Other servers and APIs">
  {#snippet actions()}<Button icon={Plus} onclick={() => (adding = true)}>Add server</Button>{/snippet}
  <Loaded {query}>
    {#snippet children(servers)}
      <Rows label="Other servers and APIs">
        {#each servers as server (server.id)}
          <HostedRow {server} />
        {:else}
          <li class="muted">None yet. Add any MCP server or API once, and every app can use it with your approvals.</li>
        {/each}
      </Rows>
    {/snippet}
  </Loaded>
</Section>
{#if adding}<HostedDialog onclose={() => (adding = false)} />{/if}
