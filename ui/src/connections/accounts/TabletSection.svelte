<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import { api } from '../../api/client.ts';
  import { live } from '../../api/live.svelte.ts';
  import type { TabletAccount } from '../../api/types.ts';
  import Button from '../../components/Button.svelte';
  import Loaded from '../../components/Loaded.svelte';
  import Rows from '../../components/Rows.svelte';
  import Section from '../../components/Section.svelte';
  import { concernsTablet } from '../../gallery/gallery.ts';
  import AccountRow from './AccountRow.svelte';
  import TabletDialog from './TabletDialog.svelte';
  import TabletProblem from './TabletProblem.svelte';

  const query = live(() => api.get<TabletAccount | null>('/remarkable'), concernsTablet);
  let editing = $state(false);
</script>

<Section title="reMarkable">
  {#snippet actions()}
    {#if query.value === null}<Button icon={Plus} onclick={() => (editing = true)}>Add tablet</Button>{/if}
  {/snippet}
  <Loaded {query}>
    {#snippet children(account)}
      <Rows label="reMarkable">
        {#if account}
          {#snippet changedKey()}<TabletProblem {account} />{/snippet}
          <AccountRow
            source="remarkable"
            name={account.form.host ?? account.form.folder ?? ''}
            detail={account.form.host ? 'Tablet' : 'Folder'}
            form={account.form}
            copy={account.copy}
            notice={account.newKey ? changedKey : undefined}
            onedit={() => (editing = true)}
            onremove={() => api.delete('/remarkable')}
          />
        {:else}
          <li class="muted">
            None yet. Add your tablet, or import files in the <a href="#/gallery/library">Gallery</a>.
          </li>
        {/if}
      </Rows>
    {/snippet}
  </Loaded>
</Section>
{#if editing}<TabletDialog held={query.value?.form} onclose={() => (editing = false)} />{/if}
