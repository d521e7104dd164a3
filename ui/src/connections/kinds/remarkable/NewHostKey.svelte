<script lang="ts">
  import { api } from '../../../api/endpoints.ts';
  import { Task } from '../../../api/task.svelte.ts';
  import Button from '../../../components/Button.svelte';
  import Notice from '../../../components/Notice.svelte';
  import Text from '../../../components/Text.svelte';

  let { fingerprint, onaccepted }: { fingerprint: string; onaccepted: () => Promise<unknown> } = $props();
  const task = new Task();

  async function accept() {
    await api.trustTablet({ fingerprint });
    await onaccepted();
  }
</script>

<Notice tone="waiting" title="The tablet’s key has changed">
  <p>
    No password was sent. Accept the new key if the tablet was just updated, reset or replaced. Otherwise another device
    may be at its address.
  </p>
  <p><code>{fingerprint}</code></p>
  {#if task.error}<p><Text text={task.error} /></p>{/if}
  {#snippet actions()}<Button busy={task.busy} onclick={() => task.run(accept)}>Accept the new key</Button>{/snippet}
</Notice>
