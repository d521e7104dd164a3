<script lang="ts">
  import { api } from '../../api/endpoints.ts';
  import { live } from '../../api/live.svelte.ts';
  import Button from '../../components/Button.svelte';
  import Dialog from '../../components/Dialog.svelte';
  import Loaded from '../../components/Loaded.svelte';
  import Snippet from '../Snippet.svelte';

  let { server, onclose }: { server: string; onclose: () => void } = $props();
  const query = live(() => api.getHostedLog(server), ['data', 'call']);
</script>

<Dialog title="What {server} wrote" width={760} {onclose}>
  <Loaded {query}>
    {#snippet children(lines)}
      <Snippet label="Standard error, since Salver started" text={lines.join('\n') || 'Nothing yet.'} />
    {/snippet}
  </Loaded>
  {#snippet actions()}
    <Button onclick={query.refresh}>Refresh</Button>
    <Button variant="primary" onclick={onclose}>Done</Button>
  {/snippet}
</Dialog>
