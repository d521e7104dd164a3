<!-- @component An account with a local copy: how that stands, and what can be done with it. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import { Task } from '../../api/task.svelte.ts';
  import type { CopyState } from '../../api/types.ts';
  import Button from '../../components/Button.svelte';
  import FormDialog from '../../components/FormDialog.svelte';
  import Notice from '../../components/Notice.svelte';
  import Text from '../../components/Text.svelte';
  import Time from '../../components/Time.svelte';
  import { count } from '../../format/words.ts';
  import { AccountTest, type AccountForm } from './account-test.svelte.ts';
  import Findings from './Findings.svelte';
  import { syncNow, type Source } from './sync.ts';

  const NOUNS = { mail: 'message', contacts: 'contact', remarkable: 'document' };

  interface Props {
    source: Source;
    name: string;
    detail: string;
    form: AccountForm;
    copy: CopyState | null;
    onedit: () => void;
    onremove: () => Promise<unknown>;
    /** Shown in place of the copy's problem. */
    notice?: Snippet;
  }

  let { source, name, detail, form, copy, onedit, onremove, notice }: Props = $props();
  const [test, syncing] = [new AccountTest(), new Task()];
  const noun = $derived(NOUNS[source]);
  let removing = $state(false);

  const sync = () => syncing.run(() => syncNow(source));
</script>

<li class="stack">
  <div class="row">
    <div class="grow">
      <strong><Text text={name} /></strong>
      <p class="muted small">
        <Text text={detail} />
        {#if copy?.missing}
          · {count(copy.items, noun)} copied, {count(copy.missing, source === 'remarkable' ? 'file' : noun)} to go
        {:else if copy?.syncedAt}
          · {count(copy.items, noun)}, synced <Time at={copy.syncedAt} />
        {:else if copy}
          · {copy.isSyncing ? 'Syncing' : 'Not synced yet'}
        {/if}
      </p>
    </div>
    {#if copy}<Button aria-label="Sync {name}" busy={syncing.busy} onclick={sync}>Sync</Button>{/if}
    <Button aria-label="Test {name}" busy={test.busy} onclick={() => test.of(source, form)}>Test</Button>
    <Button aria-label="Edit {name}" onclick={() => [test.clear(), onedit()]}>Edit</Button>
    <Button aria-label="Remove {name}" onclick={() => (removing = true)}>Remove</Button>
  </div>
  {#if copy?.missing && copy.isSyncing}
    <progress aria-label="Copying {name}" value={copy.items} max={copy.items + copy.missing}></progress>
  {/if}
  {#if notice}
    {@render notice()}
  {:else if (syncing.error ?? copy?.problem) && !test.findings.length}
    <Notice tone="waiting"><Text text={syncing.error ?? copy?.problem ?? ''} /></Notice>
  {/if}
  <Findings {test} />
  {#if removing}
    <FormDialog
      title="Remove {name}?"
      action="Remove"
      destructive
      onsubmit={onremove}
      onclose={() => (removing = false)}
    >
      Salver forgets the sign-in and deletes its own copy. Nothing changes {source === 'remarkable'
        ? 'on the tablet or in the folder'
        : 'on the server'}.
    </FormDialog>
  {/if}
</li>

<style>
  progress {
    width: 100%;
    accent-color: var(--accent);
  }
</style>
