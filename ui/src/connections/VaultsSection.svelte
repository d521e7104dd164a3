<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import { api } from '../api/client.ts';
  import { live } from '../api/live.svelte.ts';
  import type { Vault } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Rows from '../components/Rows.svelte';
  import Section from '../components/Section.svelte';
  import VaultDialog from './VaultDialog.svelte';
  import VaultRow from './VaultRow.svelte';

  const query = live(() => api.get<Vault[]>('/vaults'), ['settings']);
  let adding = $state(false);
</script>

<Section title="Obsidian vaults">
  {#snippet actions()}<Button icon={Plus} onclick={() => (adding = true)}>Add vault</Button>{/snippet}
  <Loaded {query}>
    {#snippet children(vaults)}
      <Rows label="Obsidian vaults">
        {#each vaults as vault, index (index + vault.id)}
          <VaultRow {vault} rank={vaults.length === 1 ? 'only' : index ? 'other' : 'default'} />
        {:else}
          <li class="muted">None yet. Add the folder of your notes, and AI apps that you allow can work in it.</li>
        {/each}
      </Rows>
    {/snippet}
  </Loaded>
</Section>
{#if adding}<VaultDialog onclose={() => (adding = false)} />{/if}
