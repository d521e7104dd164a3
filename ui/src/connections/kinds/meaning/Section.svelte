<!-- @component Search by meaning: one switch, and how far the download and the indexing have come. -->
<script lang="ts">
  import { api } from '../../../api/endpoints.ts';
  import { live } from '../../../api/live.svelte.ts';
  import type { ConnectionKind, MeaningForm } from '../../../api/types.ts';
  import Button from '../../../components/Button.svelte';
  import FormDialog from '../../../components/FormDialog.svelte';
  import Loaded from '../../../components/Loaded.svelte';
  import Notice from '../../../components/Notice.svelte';
  import Rows from '../../../components/Rows.svelte';
  import Section from '../../../components/Section.svelte';
  import Switch from '../../../components/Switch.svelte';
  import Text from '../../../components/Text.svelte';
  import { toastFailure } from '../../../components/toasts.svelte.ts';
  import { listAccounts } from '../../accounts.ts';
  import Dialog from './Dialog.svelte';

  let { kind }: { kind: ConnectionKind } = $props();
  const { words } = $derived(kind);
  const query = live(
    () => listAccounts('meaning'),
    (event) => event.type === 'settings' || (event.type === 'data' && event.server === words.server),
  );
  const account = $derived(query.value?.[0]);
  const stage = $derived(account?.details.stage);
  let dialog = $state<'folder' | 'off'>();

  const save = (form: MeaningForm) => api.saveAccount('meaning', form).catch(toastFailure);
  const close = () => (dialog = undefined);
</script>

<Section title={words.title}>
  <Loaded {query}>
    <Rows label={words.list}>
      <li class="stack">
        <div class="row">
          <div class="grow">
            <strong>Find notes that say it in other words</strong>
            <p class="muted small">
              {#if !account}
                {words.whenEmpty}
              {:else if stage?.type !== 'failed'}
                {account.summary}
              {/if}
              {#if account?.form.folder}The model is taken from <Text text={account.form.folder} />.{/if}
            </p>
          </div>
          <Button onclick={() => (dialog = 'folder')}>Use a folder…</Button>
          <Switch label={words.title} on={!!account} onchange={(on) => (on ? save({}) : (dialog = 'off'))} />
        </div>
        {#if stage?.type === 'downloading' || stage?.type === 'indexing'}
          <progress
            aria-label={stage.type === 'downloading' ? 'Downloading the model' : 'Indexing notes'}
            value={stage.done}
            max={stage.total}
          ></progress>
        {:else if account && stage?.type === 'failed'}
          <Notice tone="waiting">
            <Text text={stage.problem} />
            {#snippet actions()}<Button onclick={() => save(account.form)}>Try again</Button>{/snippet}
          </Notice>
        {/if}
      </li>
    </Rows>
  </Loaded>
</Section>
{#if dialog === 'folder'}
  <Dialog held={account} onclose={close} />
{:else if dialog === 'off' && account}
  <FormDialog
    title="Switch off search by meaning?"
    action="Switch off"
    onsubmit={() => api.removeAccount('meaning', { id: 'meaning' })}
    onclose={close}
  >
    {account.removal}
  </FormDialog>
{/if}

<style>
  progress {
    width: 100%;
    accent-color: var(--accent);
  }
</style>
