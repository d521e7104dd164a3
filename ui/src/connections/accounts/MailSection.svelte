<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import { api } from '../../api/client.ts';
  import { live } from '../../api/live.svelte.ts';
  import type { MailAccount, MailFields } from '../../api/types.ts';
  import Button from '../../components/Button.svelte';
  import Loaded from '../../components/Loaded.svelte';
  import Rows from '../../components/Rows.svelte';
  import Section from '../../components/Section.svelte';
  import AccountRow from './AccountRow.svelte';
  import MailDialog from './MailDialog.svelte';
  import SignInNotice from './SignInNotice.svelte';

  const query = live(
    () => api.get<MailAccount[]>('/mail/accounts'),
    (event) => event.type === 'settings' || (event.type === 'data' && event.server === 'email-store'),
  );
  let editing = $state<{ held?: MailFields }>();
</script>

<Section title="Mail">
  {#snippet actions()}<Button icon={Plus} onclick={() => (editing = {})}>Add account</Button>{/snippet}
  <Loaded {query}>
    {#snippet children(accounts)}
      <Rows label="Mail accounts">
        {#each accounts as { id, fields, copy, needsSignIn } (id)}
          {#snippet signIn()}<SignInNotice account={id} />{/snippet}
          <AccountRow
            source="mail"
            name={id}
            detail={fields.address}
            form={{ replaces: id, fields }}
            {copy}
            notice={needsSignIn ? signIn : undefined}
            onedit={() => (editing = { held: fields })}
            onremove={() => api.delete(`/mail/accounts/${encodeURIComponent(id)}`)}
          />
        {:else}
          <li class="muted">None yet. AI apps that you allow can then read your mail, and send what you approve.</li>
        {/each}
      </Rows>
    {/snippet}
  </Loaded>
</Section>
{#if editing}
  <MailDialog
    held={editing.held}
    taken={query.value?.map(({ id }) => id) ?? []}
    onclose={() => (editing = undefined)}
  />
{/if}
