<!-- @component The test puts this in a copy of the page, as `connections/kinds/notice-board/Dialog.svelte`. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import TextField from '../../../components/TextField.svelte';
  import AccountDialog from '../../AccountDialog.svelte';
  import type { DialogProps } from '../../accounts.ts';

  let { held, ...dialog }: DialogProps<'notice-board'> = $props();
  const typed = $state(untrack(() => ({ url: held?.form.url ?? '', key: '' })));
</script>

<AccountDialog kind="notice-board" title="Notice board" form={() => ({ ...typed })} {...dialog}>
  <TextField label="Address" required bind:value={typed.url} />
  <TextField label="Key" type="password" required bind:value={typed.key} />
</AccountDialog>
