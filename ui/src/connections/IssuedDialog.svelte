<!-- @component A new client's token, which is shown only this once, and how to use it. -->
<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import type { IssuedClient } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import Dialog from '../components/Dialog.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Notice from '../components/Notice.svelte';
  import Snippet from './Snippet.svelte';

  let { issued, onclose }: { issued: IssuedClient; onclose: () => void } = $props();
  const stdio = live(() => api.makeStdioEntry(issued.name));
  const http = $derived({ type: 'http', url: issued.url, headers: { Authorization: `Bearer ${issued.token}` } });
  const config = (salver: object) => JSON.stringify({ mcpServers: { salver } }, null, 2);
</script>

<Dialog title="Added {issued.name}" width={620} {onclose}>
  <Notice tone="waiting"><strong>Copy the token now.</strong> Salver cannot show it again.</Notice>
  <Snippet label="Token" text={issued.token} />
  <Snippet label="Config for HTTP" text={config(http)} />
  <Loaded query={stdio}>
    {#snippet children(entry)}<Snippet label="Config for stdio, which needs no token" text={config(entry)} />{/snippet}
  </Loaded>
  {#snippet actions()}<Button variant="primary" onclick={onclose}>Done</Button>{/snippet}
</Dialog>
