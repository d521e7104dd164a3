<!-- @component Why the tablet is not being copied, if it is not. -->
<script lang="ts">
  import type { TabletAccount } from '../../api/types.ts';
  import Notice from '../../components/Notice.svelte';
  import Text from '../../components/Text.svelte';
  import NewHostKey from './NewHostKey.svelte';
  import { syncNow } from './sync.ts';

  let { account }: { account: TabletAccount } = $props();
</script>

{#if account.newKey}
  <NewHostKey fingerprint={account.newKey} onaccepted={() => syncNow('remarkable')} />
{:else if account.copy.problem}
  <Notice title={account.copy.syncedAt ? 'This is the last copy' : undefined}>
    <Text text={account.copy.problem} />
  </Notice>
{/if}
