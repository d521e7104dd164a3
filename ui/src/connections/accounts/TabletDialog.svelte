<script lang="ts">
  import FolderOpen from '@lucide/svelte/icons/folder-open';
  import { untrack } from 'svelte';
  import { api } from '../../api/client.ts';
  import { desktopInfo, pickFolder } from '../../api/desktop.ts';
  import { live } from '../../api/live.svelte.ts';
  import type { TabletForm } from '../../api/types.ts';
  import Button from '../../components/Button.svelte';
  import Disclosure from '../../components/Disclosure.svelte';
  import FormDialog from '../../components/FormDialog.svelte';
  import Notice from '../../components/Notice.svelte';
  import TextField from '../../components/TextField.svelte';
  import { toastFailure } from '../../components/toasts.svelte.ts';
  import { AccountTest } from './account-test.svelte.ts';
  import Choose from './Choose.svelte';
  import Findings from './Findings.svelte';
  import NewHostKey from './NewHostKey.svelte';

  const USB_ADDRESS = '10.11.99.1';
  const SOURCES = [
    { value: false, label: 'The tablet, by cable or Wi-Fi' },
    { value: true, label: 'A folder that is a copy of its files' },
  ];

  let { held, onclose }: { held?: TabletForm; onclose: () => void } = $props();
  const desktop = live(desktopInfo);
  const test = new AccountTest();
  const typed = $state(
    untrack(() => ({
      isFolder: !!held?.folder,
      folder: held?.folder ?? '',
      host: held?.host ?? USB_ADDRESS,
      port: String(held?.port ?? ''),
      username: held?.username ?? '',
      password: '',
      keyFile: held?.keyFile ?? '',
      library: held?.library ?? '',
    })),
  );

  const given = (text: string) => text.trim() || undefined;
  const portError = $derived(
    /^\s*\d*\s*$/.test(typed.port) && Number(typed.port) < 2 ** 16 ? undefined : 'A port is a number up to 65535.',
  );
  const form: TabletForm = $derived(
    typed.isFolder
      ? { folder: given(typed.folder) }
      : {
          host: typed.host,
          port: Number(typed.port) || undefined,
          username: given(typed.username),
          password: typed.password || undefined,
          keyFile: given(typed.keyFile),
          library: given(typed.library),
        },
  );

  const check = () => test.of('remarkable', form);

  async function choose() {
    typed.folder = (await pickFolder()) ?? typed.folder;
    if (typed.folder) await check();
  }

  function save() {
    if (portError && !typed.isFolder) throw new Error(portError);
    return api.put('/remarkable', form);
  }
</script>

<FormDialog title="reMarkable" action="Save" onsubmit={save} {onclose}>
  <div class="stack" oninput={() => test.clear()}>
    <Choose label="Read from" options={SOURCES} bind:value={typed.isFolder} />
    {#if typed.isFolder}
      <TextField
        label="Folder"
        required
        hint="A copy of the tablet’s xochitl folder, full of .metadata files. It is only read."
        bind:value={typed.folder}
      />
    {:else}
      {#if !held?.host}
        <Notice tone="waiting" title="Turning on developer mode erases a Paper Pro">
          A Paper Pro or a Move needs that mode for this. A reMarkable 1 or 2 does not. To leave your tablet as it is,
          export .rmdoc files from its desktop app and
          <a href="#/gallery/library" onclick={onclose}>import them in the Gallery</a>.
        </Notice>
      {/if}
      <TextField
        label="Address"
        required
        hint="{USB_ADDRESS} by cable. On Wi-Fi, the one that the tablet shows beside its password."
        bind:value={typed.host}
      />
      <TextField
        label="Password"
        type="password"
        hint={held?.host
          ? 'Leave it empty to keep the one that is stored.'
          : 'On the tablet: Settings, Help, Copyrights and licenses. It is not your passcode.'}
        bind:value={typed.password}
      />
      <Disclosure label="More settings">
        <div class="stack">
          <TextField
            label="Key file"
            optional
            hint="The path of a private key. The password is then its passphrase."
            bind:value={typed.keyFile}
          />
          <TextField label="User name" optional placeholder="root" bind:value={typed.username} />
          <TextField label="Port" optional placeholder="22" error={portError} bind:value={typed.port} />
          <TextField
            label="Library folder"
            optional
            placeholder="/home/root/.local/share/remarkable/xochitl"
            bind:value={typed.library}
          />
        </div>
      </Disclosure>
    {/if}
  </div>
  <div class="row">
    {#if typed.isFolder && desktop.value?.attached}
      <Button icon={FolderOpen} onclick={() => choose().catch(toastFailure)}>Choose…</Button>
    {/if}
    <Button busy={test.busy} disabled={!!portError && !typed.isFolder} onclick={check}>Test</Button>
  </div>
  {#if test.newKey}<NewHostKey fingerprint={test.newKey} onaccepted={check} />{:else}<Findings {test} />{/if}
</FormDialog>
