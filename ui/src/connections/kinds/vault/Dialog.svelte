<script lang="ts">
  import { untrack } from 'svelte';
  import AccountDialog from '../../AccountDialog.svelte';
  import type { DialogProps } from '../../accounts.ts';
  import FolderField from '../../FolderField.svelte';

  let { held, ...dialog }: DialogProps<'vault'> = $props();
  let path = $state(untrack(() => held?.form.path ?? ''));
  let shared = $state<{ check: () => Promise<boolean> }>();
</script>

<AccountDialog
  kind="vault"
  title={held ? 'Where is the vault now?' : 'Add a vault'}
  action={held ? 'Save' : 'Add'}
  form={() => ({ path, replaces: held?.id })}
  {...dialog}
  bind:this={shared}
>
  <FolderField
    label="Folder"
    hint="The one that you open in Obsidian, such as ~/Notes. Obsidian need not be running."
    bind:value={path}
    onpick={() => shared?.check()}
  />
</AccountDialog>
