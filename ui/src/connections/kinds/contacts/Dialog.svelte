<script lang="ts">
  import { untrack } from 'svelte';
  import type { ContactsForm } from '../../../api/types.ts';
  import Disclosure from '../../../components/Disclosure.svelte';
  import TextField from '../../../components/TextField.svelte';
  import { toastFailure } from '../../../components/toasts.svelte.ts';
  import AccountDialog from '../../AccountDialog.svelte';
  import { syncNow, type DialogProps } from '../../accounts.ts';
  import Choose from '../../Choose.svelte';
  import { CONTACTS_PRESETS } from '../presets.ts';

  const PROVIDERS = [
    { value: undefined, label: 'Another provider' },
    ...CONTACTS_PRESETS.map((value) => ({ value, label: value.label })),
  ];

  let { held: account, ...dialog }: DialogProps<'contacts'> = $props();
  const held = untrack(() => account?.form);
  const typed = $state({
    url: held?.url ?? '',
    username: held?.username ?? '',
    password: '',
    caFile: held?.caFile ?? '',
  });
  let preset = $state.raw(CONTACTS_PRESETS.find(({ url }) => url === held?.url));

  const form = (): ContactsForm => ({
    url: typed.url,
    username: typed.username.trim() || undefined,
    password: typed.password || undefined,
    caFile: typed.caFile.trim() || undefined,
  });

  function choose(chosen: typeof preset) {
    if (chosen !== preset) [preset, typed.url] = [chosen, chosen?.url ?? ''];
  }
</script>

<!-- An address book is copied only when it is used, so its row would otherwise say "Not synced yet". -->
<AccountDialog
  kind="contacts"
  title="Address book"
  {form}
  {...dialog}
  onsaved={() => syncNow('contacts').catch(toastFailure)}
>
  <Choose label="Provider" options={PROVIDERS} bind:value={() => preset, choose} />
  <TextField
    label="Address"
    required
    hint={preset
      ? preset.where
      : 'A CardDAV server, or a WebDAV folder of .vcf files. Google’s and Outlook’s contacts cannot be used.'}
    bind:value={typed.url}
  />
  <TextField label="User name" bind:value={typed.username} />
  <TextField
    label="Password"
    type="password"
    hint={held ? 'Leave it empty to keep the one that is stored.' : preset?.advice}
    bind:value={typed.password}
  />
  <Disclosure label="More settings">
    <TextField
      label="Certificate file"
      optional
      hint="The path of a .pem file, for a server of your own."
      bind:value={typed.caFile}
    />
  </Disclosure>
</AccountDialog>
