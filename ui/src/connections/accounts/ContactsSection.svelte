<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import { api } from '../../api/client.ts';
  import { live } from '../../api/live.svelte.ts';
  import type { ContactsAccount } from '../../api/types.ts';
  import Button from '../../components/Button.svelte';
  import Loaded from '../../components/Loaded.svelte';
  import Rows from '../../components/Rows.svelte';
  import Section from '../../components/Section.svelte';
  import AccountRow from './AccountRow.svelte';
  import ContactsDialog from './ContactsDialog.svelte';

  const query = live(
    () => api.get<ContactsAccount | null>('/contacts'),
    (event) => event.type === 'settings' || (event.type === 'data' && event.server === 'contacts'),
  );
  let editing = $state(false);
</script>

<Section title="Contacts">
  {#snippet actions()}
    {#if query.value === null}<Button icon={Plus} onclick={() => (editing = true)}>Add address book</Button>{/if}
  {/snippet}
  <Loaded {query}>
    {#snippet children(account)}
      <Rows label="Address book">
        {#if account}
          <AccountRow
            source="contacts"
            name={account.url}
            detail={account.username ?? 'No sign-in'}
            form={{ url: account.url, username: account.username ?? undefined, caFile: account.caFile ?? undefined }}
            copy={account.copy}
            onedit={() => (editing = true)}
            onremove={() => api.delete('/contacts')}
          />
        {:else}
          <li class="muted">None yet. Add iCloud, Fastmail, Nextcloud or any other CardDAV or WebDAV address.</li>
        {/if}
      </Rows>
    {/snippet}
  </Loaded>
</Section>
{#if editing}<ContactsDialog held={query.value} onclose={() => (editing = false)} />{/if}
