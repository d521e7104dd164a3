<!-- @component What connecting an app will change, and which servers it gets, before anything is written. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { api } from '../api/client.ts';
  import { live } from '../api/live.svelte.ts';
  import { Task } from '../api/task.svelte.ts';
  import type { AppConnected, AppPreview, AppRequest, AppStatus, ConfigAction } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import Disclosure from '../components/Disclosure.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import Snippet from './Snippet.svelte';
  import ServerPicker from './ServerPicker.svelte';

  interface Props {
    status: AppStatus;
    onconnected: (result: AppConnected) => Promise<void>;
    oncancel: () => void;
  }

  const ACTIONS: Record<ConfigAction, string> = {
    create: 'Salver will create',
    add: 'Salver will keep a backup, then add one entry to',
    replace: 'Salver will keep a backup, then replace its own entry in',
    keep: 'The entry is already right in',
  };

  let { status, onconnected, oncancel }: Props = $props();
  // As they were when the form opened: connecting changes them before it has ended.
  const { id, name, client, state: condition } = untrack(() => status);
  const preview = live(() => api.post<AppPreview>(`/apps/${id}/preview`, {}));
  const connecting = new Task();
  let servers = $state(client?.servers);

  function connect(event: SubmitEvent) {
    event.preventDefault();
    const request: AppRequest = { servers };
    void connecting.run(async () => onconnected(await api.post(`/apps/${id}/connect`, request)));
  }
</script>

<svelte:window onfocus={preview.refresh} />

<form class="stack" aria-label="Connect {name}" tabindex="-1" onsubmit={connect} {@attach (form) => form.focus()}>
  {#if preview.error}
    <Notice tone="danger" title="{name} cannot be connected yet">
      <p><Text text={preview.error} /></p>
      {#snippet actions()}<Button onclick={preview.refresh}>Try again</Button>{/snippet}
    </Notice>
  {:else}
    <Loaded query={preview}>
      {#snippet children({ changes, seemsRunning })}
        <Notice tone={seemsRunning ? 'waiting' : 'neutral'}>
          <strong>{seemsRunning ? `${name} seems to be running. Quit it first.` : `Quit ${name} first.`}</strong>
          It can overwrite this change while it runs, and closing its window is not enough.
        </Notice>
        <ServerPicker legend="{name} may use" bind:servers />
        {#each changes as { file, action, entry, replaces } (file)}
          <div class="stack change">
            <p>{ACTIONS[action]} <code><Text text={file} /></code></p>
            <p class="muted small">
              {name} will launch <code><Text text={[entry.command, ...entry.args].join(' ')} /></code>
            </p>
            <Disclosure label="Show the entry">
              <div class="stack">
                {#if replaces}<Snippet label="Old entry" text={replaces} />{/if}
                <Snippet label="New entry" text={JSON.stringify({ salver: entry }, null, 2)} />
              </div>
            </Disclosure>
          </div>
        {/each}
      {/snippet}
    </Loaded>
  {/if}
  {#if connecting.error}<Notice tone="danger"><Text text={connecting.error} /></Notice>{/if}
  <div class="row">
    {#if preview.value && !preview.error}
      <Button type="submit" variant="primary" data-testid="confirm-connect" busy={connecting.busy}>
        {condition === 'found' || condition === 'notFound' ? 'Connect' : 'Repair'}
        {name}
      </Button>
    {/if}
    <Button disabled={connecting.busy} onclick={oncancel}>Cancel</Button>
  </div>
</form>

<style>
  form {
    padding-top: var(--space-3);
    border-top: 1px solid var(--line);
    outline: none;
    overflow-wrap: anywhere;
  }
  .change {
    gap: var(--space-1);
  }
</style>
