<!-- @component Why the tablet is not being copied, if it is not. -->
<script lang="ts">
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import type { RowProps } from '../connections/accounts.ts';
  import ChangedKey from '../connections/kinds/remarkable/Row.svelte';

  let { account }: RowProps<'remarkable'> = $props();
</script>

{#if account.details.newKey}
  <ChangedKey {account} />
{:else if account.copy?.problem}
  <Notice title={account.copy.syncedAt ? 'This is the last copy' : undefined}>
    <Text text={account.copy.problem} />
  </Notice>
{/if}
