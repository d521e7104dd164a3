<script lang="ts">
  import { untrack } from 'svelte';
  import type { TabletForm } from '../../../api/types.ts';
  import Disclosure from '../../../components/Disclosure.svelte';
  import Notice from '../../../components/Notice.svelte';
  import TextField from '../../../components/TextField.svelte';
  import { AccountTest } from '../../account-test.svelte.ts';
  import AccountDialog from '../../AccountDialog.svelte';
  import type { DialogProps } from '../../accounts.ts';
  import Choose from '../../Choose.svelte';
  import FolderField from '../../FolderField.svelte';
  import { portOf } from '../../port.ts';
  import NewHostKey from './NewHostKey.svelte';

  const USB_ADDRESS = '10.11.99.1';
  const SOURCES = [
    { value: false, label: 'The tablet, by cable or Wi-Fi' },
    { value: true, label: 'A folder that is a copy of its files' },
  ];

  let { held: account, ...dialog }: DialogProps<'remarkable'> = $props();
  const held = untrack(() => account?.form);
  let shared = $state<{ check: () => Promise<boolean> }>();
  const test = new AccountTest();
  const typed = $state({
    isFolder: !!held?.folder,
    folder: held?.folder ?? '',
    host: held?.host ?? USB_ADDRESS,
    port: String(held?.port ?? ''),
    username: held?.username ?? '',
    password: '',
    keyFile: held?.keyFile ?? '',
    library: held?.library ?? '',
  });

  const given = (text: string) => text.trim() || undefined;
  const form = (): TabletForm =>
    typed.isFolder
      ? { folder: given(typed.folder) }
      : {
          host: typed.host,
          port: portOf(typed.port, 'The port'),
          username: given(typed.username),
          password: typed.password || undefined,
          keyFile: given(typed.keyFile),
          library: given(typed.library),
        };

  const newKey = $derived(test.findings[0]?.offers[0]);
  const check = async () => shared?.check();
</script>

<AccountDialog kind="remarkable" title="reMarkable" {form} {test} {...dialog} bind:this={shared}>
  <Choose label="Read from" options={SOURCES} bind:value={typed.isFolder} />
  {#if typed.isFolder}
    <FolderField
      label="Folder"
      onpick={check}
      hint="A copy of the tablet’s xochitl folder, full of .metadata files. It is only read."
      bind:value={typed.folder}
    />
  {:else}
    {#if !held?.host}
      <Notice tone="waiting" title="Turning on developer mode erases a Paper Pro">
        A Paper Pro or a Move needs that mode for this. A reMarkable 1 or 2 does not. To leave your tablet as it is,
        export .rmdoc files from its desktop app and
        <a href="#/gallery/library" onclick={dialog.onclose}>import them in the Gallery</a>.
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
        <TextField label="Port" optional placeholder="22" inputmode="numeric" bind:value={typed.port} />
        <TextField
          label="Library folder"
          optional
          placeholder="/home/root/.local/share/remarkable/xochitl"
          bind:value={typed.library}
        />
      </div>
    </Disclosure>
  {/if}
  {#snippet footer()}
    {#if newKey}<NewHostKey fingerprint={newKey} onaccepted={check} />{/if}
  {/snippet}
</AccountDialog>
