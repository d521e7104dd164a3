<script lang="ts">
  import { syncNow, type RowProps } from '../../accounts.ts';
  import NewHostKey from './NewHostKey.svelte';

  let { account }: RowProps<'remarkable'> = $props();
</script>

{#if account.details.newKey}
  <NewHostKey fingerprint={account.details.newKey} onaccepted={() => syncNow('remarkable')} />
{/if}
