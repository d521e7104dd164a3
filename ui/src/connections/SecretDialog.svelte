<!-- @component Stores a secret, and says beforehand where it will be kept. -->
<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import type { NewSecret } from '../api/types.ts';
  import Loaded from '../components/Loaded.svelte';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import TextField from '../components/TextField.svelte';
  import FormDialog from '../components/FormDialog.svelte';

  let { replacing, taken, onclose }: { replacing?: string; taken: string[]; onclose: () => void } = $props();
  const storage = live(api.getSecretStorage);
  let name = $state('');
  let value = $state('');

  async function save() {
    const typed = name.trim();
    if (taken.includes(typed)) throw new Error(`A secret named ${typed} exists. Replace it, or pick another name.`);
    const secret: NewSecret = { value };
    await api.setSecret(replacing ?? typed, secret);
  }
</script>

<FormDialog title={replacing ? `Replace ${replacing}` : 'Add a secret'} action="Save" onsubmit={save} {onclose}>
  {#if !replacing}
    <TextField label="Name" hint="The settings refer to it by this, such as mail-work." required bind:value={name} />
  {/if}
  <TextField label="Value" hint="Salver never shows it again." type="password" required bind:value />
  <Loaded query={storage}>
    {#snippet children(where)}
      {#if where.state === 'keychain'}
        <Notice>It will be kept in the system keychain.</Notice>
      {:else if where.state === 'file'}
        <Notice tone="waiting" title="No keychain is in use">
          It will be kept unencrypted, in a file that only you can read: <Text text={where.path} />
        </Notice>
      {:else}
        <Notice tone="danger"><Text text={where.problem} /></Notice>
      {/if}
    {/snippet}
  </Loaded>
</FormDialog>
