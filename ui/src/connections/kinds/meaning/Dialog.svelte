<script lang="ts">
  import { untrack } from 'svelte';
  import AccountDialog from '../../AccountDialog.svelte';
  import type { DialogProps } from '../../accounts.ts';
  import FolderField from '../../FolderField.svelte';

  let { held, ...dialog }: DialogProps<'meaning'> = $props();
  let folder = $state(untrack(() => held?.form.folder ?? ''));
  let shared = $state<{ check: () => Promise<boolean> }>();
</script>

<AccountDialog
  kind="meaning"
  title="Take the model from a folder"
  action={held ? 'Save' : 'Switch on'}
  form={() => ({ folder })}
  {...dialog}
  bind:this={shared}
>
  <FolderField
    label="Folder"
    hint="It holds model_quantized.onnx and vocab.txt of Xenova/all-MiniLM-L6-v2, from Hugging Face. Salver then downloads nothing."
    bind:value={folder}
    onpick={() => shared?.check()}
  />
</AccountDialog>
