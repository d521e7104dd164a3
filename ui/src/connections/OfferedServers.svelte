<!-- @component Setting up a server widens no grant, so the owner is asked once for each app. -->
<script lang="ts">
  import type { Client } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import { toastFailure } from '../components/toasts.svelte.ts';
  import { getHost } from '../shell/host.ts';
  import { saveGrant, serverTitles, withServers } from './clients.ts';

  let { name, client, offered }: { name: string; client: Client; offered: string[] } = $props();
  const host = getHost();
  const add = (more: string[]) =>
    saveGrant(
      client,
      withServers(
        client,
        host.setUp.filter(({ id }) => more.includes(id)),
      ),
    ).catch(toastFailure);
</script>

<Notice tone="accent">
  Newly set up: <strong><Text text={serverTitles(host, offered).join(', ')} /></strong>. May {name} use
  {offered.length === 1 ? 'it' : 'them'}?
  {#snippet actions()}
    <Button onclick={() => add(offered)}>Allow</Button>
    <Button onclick={() => add([])}>Don't allow</Button>
  {/snippet}
</Notice>
