<!-- @component The accounts of one kind of connection. -->
<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import { live } from '../api/live.svelte.ts';
  import type { ConnectionKind } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Rows from '../components/Rows.svelte';
  import Section from '../components/Section.svelte';
  import { AccountTest } from './account-test.svelte.ts';
  import AccountRow from './AccountRow.svelte';
  import { dialogOf, listAccounts, type AccountOf, type Kind } from './accounts.ts';
  import Findings from './Findings.svelte';

  let { kind }: { kind: ConnectionKind } = $props();
  const { id, words } = $derived(kind);
  const query = live(
    () => listAccounts(id),
    (event) => event.type === 'settings' || (event.type === 'data' && event.server === words.server),
  );
  const Dialog = $derived(dialogOf(id));
  /** What the last save found, for a kind that tests as it saves. */
  const saved = new AccountTest();
  let editing = $state.raw<{ held?: AccountOf<Kind> }>();

  function edit(held?: AccountOf<Kind>) {
    saved.clear();
    editing = { held };
  }
</script>

<Section title={words.title}>
  {#snippet actions()}
    {#if words.hasMany || query.value?.length === 0}
      <Button icon={Plus} onclick={() => edit()}>Add {words.noun}</Button>
    {/if}
  {/snippet}
  <Loaded {query}>
    {#snippet children(accounts)}
      <Rows label={words.list}>
        <!-- A hand edit can list one vault twice. -->
        {#each accounts as account, index (`${index} ${account.id}`)}
          <AccountRow {kind} {account} onedit={() => edit(account)} onact={() => saved.clear()} />
        {:else}
          <li class="muted">{words.whenEmpty}</li>
        {/each}
      </Rows>
    {/snippet}
  </Loaded>
  <Findings test={saved} />
</Section>
{#if editing && Dialog}
  <Dialog
    held={editing.held}
    taken={query.value?.map((account) => account.id)}
    onsaved={(findings) => (saved.findings = findings)}
    onclose={() => (editing = undefined)}
  />
{/if}
