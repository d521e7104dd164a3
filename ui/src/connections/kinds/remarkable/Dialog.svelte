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
  import SshSteps from './SshSteps.svelte';
  import Steps from './Steps.svelte';

  const USB_ADDRESS = '10.11.99.1';
  const SOURCES = [
    { value: 'web', label: 'The tablet, by USB cable' },
    { value: 'ssh', label: 'The tablet, over SSH (cable or Wi-Fi)' },
    { value: 'folder', label: 'A folder that is a copy of its files' },
  ];

  let { held: account, ...dialog }: DialogProps<'remarkable'> = $props();
  const held = untrack(() => account?.form);
  const heldWeb = held?.webInterface ? held : undefined;
  const heldSsh = held?.host && !heldWeb ? held : undefined;
  let shared = $state<{ check: () => Promise<boolean> }>();
  const test = new AccountTest();
  const typed = $state({
    source: held?.folder ? 'folder' : heldSsh ? 'ssh' : 'web',
    folder: held?.folder ?? '',
    webHost: heldWeb?.host ?? USB_ADDRESS,
    webPort: String(heldWeb?.port ?? ''),
    host: heldSsh?.host ?? USB_ADDRESS,
    port: String(heldSsh?.port ?? ''),
    username: held?.username ?? '',
    password: '',
    keyFile: held?.keyFile ?? '',
    library: held?.library ?? '',
  });

  const given = (text: string) => text.trim() || undefined;
  function form(): TabletForm {
    if (typed.source === 'folder') return { folder: given(typed.folder) };
    if (typed.source === 'web')
      return { webInterface: true, host: typed.webHost, port: portOf(typed.webPort, 'The port') };
    return {
      host: typed.host,
      port: portOf(typed.port, 'The port'),
      username: given(typed.username),
      password: typed.password || undefined,
      keyFile: given(typed.keyFile),
      library: given(typed.library),
    };
  }

  const newKey = $derived(test.findings[0]?.offers[0]);
  const check = async () => shared?.check();
</script>

<AccountDialog kind="remarkable" title="reMarkable" {form} {test} {...dialog} bind:this={shared}>
  <Choose label="Read from" options={SOURCES} bind:value={typed.source} />
  {#if typed.source === 'web'}
    <Steps label="On the tablet">
      <li>Plug the tablet into this computer, and unlock it.</li>
      <li>On the tablet, open Settings, then Storage, and turn on <strong>USB web interface</strong>.</li>
    </Steps>
    <p class="muted">
      It needs no password or developer mode, and erases nothing. Salver only reads, whenever the tablet is plugged in
      and awake. The tablet needs software 3.9 or later.
    </p>
    <Disclosure label="More settings">
      <div class="stack">
        <TextField label="Address" required bind:value={typed.webHost} />
        <TextField label="Port" optional placeholder="80" inputmode="numeric" bind:value={typed.webPort} />
      </div>
    </Disclosure>
  {:else if typed.source === 'folder'}
    <FolderField
      label="Folder"
      onpick={check}
      hint="A copy of the tablet’s xochitl folder, full of .metadata files. It is only read."
      bind:value={typed.folder}
    />
  {:else}
    {#if !heldSsh}
      <Notice tone="waiting" title="Turning on developer mode erases a Paper Pro, Move or Pure">
        They need that mode for SSH. A reMarkable 1 or 2 does not. To leave your tablet as it is, read it by USB cable,
        or export .rmdoc files from its desktop app and
        <a href="#/gallery/library" onclick={dialog.onclose}>import them in the Gallery</a>.
      </Notice>
    {/if}
    <SshSteps cableAddress={USB_ADDRESS} />
    <TextField
      label="Address"
      required
      hint="{USB_ADDRESS} by cable. On Wi-Fi, the one that the tablet shows beside its password."
      bind:value={typed.host}
    />
    <TextField
      label="Password"
      type="password"
      hint={heldSsh
        ? 'Leave it empty to keep the one that is stored.'
        : 'On the tablet: Settings, Help (or About), Copyrights and licenses. It is not your passcode.'}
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
