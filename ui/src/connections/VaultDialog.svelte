<script lang="ts">
  import FolderOpen from '@lucide/svelte/icons/folder-open';
  import { api } from '../api/client.ts';
  import { desktopInfo, pickFolder } from '../api/desktop.ts';
  import { live } from '../api/live.svelte.ts';
  import Button from '../components/Button.svelte';
  import FormDialog from '../components/FormDialog.svelte';
  import TextField from '../components/TextField.svelte';
  import { toastFailure } from '../components/toasts.svelte.ts';
  import { VaultTest } from './vault-test.svelte.ts';
  import VaultTestResult from './VaultTestResult.svelte';

  let { onclose }: { onclose: () => void } = $props();
  const desktop = live(desktopInfo);
  const test = new VaultTest();
  let path = $state('');

  async function choose() {
    const picked = await pickFolder();
    if (picked) await test.of((path = picked));
  }

  function add() {
    test.clear();
    return api.post('/vaults', { path });
  }
</script>

<FormDialog title="Add a vault" action="Add" onsubmit={add} {onclose}>
  <TextField
    label="Folder"
    hint="The one that you open in Obsidian, such as ~/Notes. Obsidian need not be running."
    required
    bind:value={path}
    oninput={() => test.clear()}
  />
  <div class="row">
    {#if desktop.value?.attached}
      <Button icon={FolderOpen} onclick={() => choose().catch(toastFailure)}>Choose…</Button>
    {/if}
    <Button disabled={!path.trim()} busy={test.busy} onclick={() => test.of(path)}>Test</Button>
  </div>
  <VaultTestResult {test} />
</FormDialog>
