<script lang="ts">
  import { untrack } from 'svelte';
  import { api } from '../../api/client.ts';
  import type { ContactsAccount, ContactsForm } from '../../api/types.ts';
  import Button from '../../components/Button.svelte';
  import Disclosure from '../../components/Disclosure.svelte';
  import FormDialog from '../../components/FormDialog.svelte';
  import TextField from '../../components/TextField.svelte';
  import { toastFailure } from '../../components/toasts.svelte.ts';
  import { AccountTest } from './account-test.svelte.ts';
  import Choose from './Choose.svelte';
  import Findings from './Findings.svelte';
  import { CONTACTS_PRESETS } from './presets.ts';
  import { syncNow } from './sync.ts';

  const PROVIDERS = [
    { value: undefined, label: 'Another provider' },
    ...CONTACTS_PRESETS.map((value) => ({ value, label: value.label })),
  ];

  let { held, onclose }: { held?: ContactsAccount | null; onclose: () => void } = $props();
  const test = new AccountTest();
  const typed = $state(
    untrack(() => ({ url: held?.url ?? '', username: held?.username ?? '', password: '', caFile: held?.caFile ?? '' })),
  );
  let preset = $state.raw(untrack(() => CONTACTS_PRESETS.find(({ url }) => url === held?.url)));

  const form: ContactsForm = $derived({
    url: typed.url,
    username: typed.username.trim() || undefined,
    password: typed.password || undefined,
    caFile: typed.caFile.trim() || undefined,
  });

  function choose(chosen: typeof preset) {
    if (chosen !== preset) [preset, typed.url] = [chosen, chosen?.url ?? ''];
  }

  async function save() {
    await api.put('/contacts', form);
    syncNow('contacts').catch(toastFailure);
  }
</script>

<FormDialog title="Address book" action="Save" onsubmit={save} {onclose}>
  <div class="stack" oninput={() => test.clear()}>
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
  </div>
  <p><Button busy={test.busy} onclick={() => test.of('contacts', form)}>Test</Button></p>
  <Findings {test} />
</FormDialog>
