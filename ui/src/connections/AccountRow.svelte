<!-- @component An account of any kind: how it stands, and what can be done with it. -->
<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import { Task } from '../api/task.svelte.ts';
  import type { ConnectionKind } from '../api/types.ts';
  import Badge from '../components/Badge.svelte';
  import Button from '../components/Button.svelte';
  import FormDialog from '../components/FormDialog.svelte';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import Time from '../components/Time.svelte';
  import { count } from '../format/words.ts';
  import { AccountTest } from './account-test.svelte.ts';
  import { rowOf, syncNow, type AccountOf, type Kind } from './accounts.ts';
  import Findings from './Findings.svelte';

  interface Props {
    kind: ConnectionKind;
    account: AccountOf<Kind>;
    onedit: () => void;
    /** Called for each button, so that an earlier result beside the row can go. */
    onact: () => void;
  }

  let { kind, account, onedit, onact }: Props = $props();
  const { id, name, summary, badge, removal, copy, hasOwnNotice } = $derived(account);
  const nouns = $derived(kind.words.copy);
  const OwnPart = $derived(rowOf(kind.id));
  const test = new AccountTest();
  const syncing = new Task();
  let removing = $state(false);

  const problem = $derived(syncing.error ?? (hasOwnNotice ? undefined : copy?.problem));

  /** What an earlier button found is no longer true of what this one does. */
  const afresh = (work: () => unknown) => () => {
    test.clear();
    syncing.error = undefined;
    onact();
    work();
  };
</script>

<li class="stack">
  <div class="row">
    <div class="grow">
      <strong><Text text={name} /></strong>
      {#if badge}<Badge tone="accent">{badge}</Badge>{/if}
      {#if summary || copy}
        <p class="muted small">
          <Text text={summary} />
          {#if copy && nouns}
            {#if summary}·{/if}
            {#if copy.missing}
              {count(copy.items, nouns.item)} copied, {count(copy.missing, nouns.fetched ?? nouns.item)} to go
            {:else if copy.syncedAt}
              {count(copy.items, nouns.item)}, synced <Time at={copy.syncedAt} />
            {:else}
              {copy.isSyncing ? 'Syncing' : 'Not synced yet'}
            {/if}
          {/if}
        </p>
      {/if}
    </div>
    {#if copy}
      <Button aria-label="Sync {name}" busy={syncing.busy} onclick={afresh(() => syncing.run(() => syncNow(kind.id)))}>
        Sync
      </Button>
    {/if}
    <Button
      aria-label="Test {name}"
      busy={test.busy}
      onclick={afresh(() => test.of(() => api.checkAccount(kind.id, { id })))}
    >
      Test
    </Button>
    <Button aria-label="Edit {name}" onclick={afresh(onedit)}>Edit</Button>
    <Button aria-label="Remove {name}" onclick={afresh(() => (removing = true))}>Remove</Button>
  </div>
  {#if copy?.missing && copy.isSyncing}
    <progress aria-label="Copying {name}" value={copy.items} max={copy.items + copy.missing}></progress>
  {/if}
  {#if OwnPart}<OwnPart {account} />{/if}
  {#if problem && !test.findings.length}<Notice tone="waiting"><Text text={problem} /></Notice>{/if}
  <Findings {test} />
  {#if removing}
    <FormDialog
      title="Remove {name}?"
      action="Remove"
      destructive
      onsubmit={() => api.removeAccount(kind.id, { id })}
      onclose={() => (removing = false)}
    >
      {removal}
    </FormDialog>
  {/if}
</li>

<style>
  progress {
    width: 100%;
    accent-color: var(--accent);
  }
</style>
