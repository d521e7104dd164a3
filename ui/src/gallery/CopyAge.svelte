<!-- @component How old the tablet's copy is, with the button that renews it. -->
<script lang="ts">
  import RefreshCw from '@lucide/svelte/icons/refresh-cw';
  import { Task } from '../api/task.svelte.ts';
  import type { CopyState } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import Time from '../components/Time.svelte';
  import { toastFailure } from '../components/toasts.svelte.ts';
  import { syncNow } from '../connections/accounts.ts';
  import { count } from '../format/words.ts';

  let { copy }: { copy: CopyState } = $props();
  const task = new Task();
</script>

<span class="muted small truncate">
  {#if copy.missing}
    {count(copy.missing, 'file')} to copy
  {:else if copy.syncedAt}
    Synced <Time at={copy.syncedAt} />
  {:else}
    Not synced yet
  {/if}
</span>
<Button
  icon={RefreshCw}
  busy={task.busy || copy.isSyncing}
  onclick={() => task.run(() => syncNow('remarkable').catch(toastFailure))}
>
  Sync
</Button>
