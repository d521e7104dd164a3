<!-- @component What connecting an app will change, and which servers it gets, before anything is written. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import { Task } from '../api/task.svelte.ts';
  import type { AppConnected, AppRequest, AppStatus, ConfigAction } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import Disclosure from '../components/Disclosure.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import Snippet from './Snippet.svelte';
  import { accessOf } from './clients.ts';
  import GrantPicker from './GrantPicker.svelte';
  import FolderField from './FolderField.svelte';
  import Option from '../components/Option.svelte';

  interface Props {
    status: AppStatus;
    /** Adds a config to an app that is connected. */
    another?: boolean;
    onconnected: (result: AppConnected) => Promise<void>;
    oncancel: () => void;
  }

  const ACTIONS: Record<ConfigAction, string> = {
    create: 'Salver will create',
    add: 'Salver will keep a backup, then add one entry to',
    replace: 'Salver will keep a backup, then replace its own entry in',
    keep: 'The entry is already right in',
  };

  let { status, another = false, onconnected, oncancel }: Props = $props();
  // As they were when the form opened: connecting changes them before it has ended.
  const { id, name, client, state: condition, overwrites, mostTools, projectFile } = untrack(() => status);
  const repair = untrack(() => !another && condition !== 'found' && condition !== 'notFound');
  let forProject = $state(untrack(() => another));
  let folder = $state('');
  const place: AppRequest = $derived({ repair, project: forProject ? folder.trim() : undefined });
  const preview = live(async () => (place.project === '' ? null : api.previewApp(id, place)));
  const connecting = new Task();
  let access = $state(client ? accessOf(client) : undefined);

  function connect(event: SubmitEvent) {
    event.preventDefault();
    const request: AppRequest = { ...place, ...(access && { ...access, readOnly: !!access.readOnly }) };
    void connecting.run(async () => onconnected(await api.connectApp(id, request)));
  }
</script>

<svelte:window onfocus={preview.refresh} />

<form class="stack" aria-label="Connect {name}" tabindex="-1" onsubmit={connect} {@attach (form) => form.focus()}>
  {#if projectFile && !repair}
    <fieldset>
      <legend><strong>Where</strong></legend>
      <Option type="radio" name="where-{id}" description="" checked={!forProject} onchange={() => (forProject = false)}>
        In every project
      </Option>
      <Option
        type="radio"
        name="where-{id}"
        description="Through its {projectFile}"
        checked={forProject}
        onchange={() => (forProject = true)}
      >
        In one project
      </Option>
    </fieldset>
    {#if forProject}<FolderField
        label="Project folder"
        hint="Its whole path, such as ~/code/shop."
        bind:value={folder}
      />{/if}
  {/if}
  {#if preview.error}
    <Notice tone="danger" title="{name} cannot be connected yet">
      <p><Text text={preview.error} /></p>
      {#snippet actions()}<Button onclick={preview.refresh}>Try again</Button>{/snippet}
    </Notice>
  {:else}
    <Loaded query={preview}>
      {#snippet children(found)}
        {const seemsRunning = $derived(found?.seemsRunning)}
        {#if overwrites}
          <Notice tone={seemsRunning ? 'waiting' : 'neutral'}>
            <strong>{seemsRunning ? `${name} seems to be running. Quit it first.` : `Quit ${name} first.`}</strong>
            It can overwrite this change while it runs, and closing its window is not enough.
          </Notice>
        {/if}
        {#if !another}<GrantPicker legend="{name} may use" most={mostTools} bind:access />{/if}
        {#each found?.changes ?? [] as { file, action, entry, snippet, replaces } (file)}
          <div class="stack change">
            <p>{ACTIONS[action]} <code><Text text={file} /></code></p>
            <p class="muted small">
              {name} will launch <code><Text text={[entry.command, ...entry.args].join(' ')} /></code>
            </p>
            <Disclosure label="Show the entry">
              <div class="stack">
                {#if replaces}<Snippet label="Old entry" text={replaces} />{/if}
                <Snippet label="New entry" text={snippet} />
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
        {repair ? 'Repair' : 'Connect'}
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
