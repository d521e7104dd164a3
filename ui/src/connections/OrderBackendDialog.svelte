<!-- @component Says where a description would send which keys, and asks for them, before anything is contacted. -->
<script lang="ts">
  import { api } from '../api/client.ts';
  import { live } from '../api/live.svelte.ts';
  import type { OrderBackend, StoredSecret } from '../api/types.ts';
  import FormDialog from '../components/FormDialog.svelte';
  import Text from '../components/Text.svelte';
  import TextField from '../components/TextField.svelte';

  interface Props {
    text: string;
    backend: OrderBackend;
    onconnected: (findings: string) => void;
    onclose: () => void;
  }

  let { text, backend, onconnected, onclose }: Props = $props();
  const stored = live(() => api.get<StoredSecret[]>('/secrets'), ['settings']);
  const typed = $state<Record<string, string>>({});

  async function connect() {
    const keys = Object.fromEntries(Object.entries(typed).filter(([, value]) => value));
    onconnected(await api.put<string>('/order-backend', { text, keys }));
  }
</script>

<FormDialog title="Connect the order system" action="Test and connect" onsubmit={connect} {onclose}>
  <p>
    Orders will be read from <strong><Text text={backend.name} /></strong>, at <code><Text text={backend.url} /></code>.
    {backend.refunds ? 'Each refund that you approve is sent there.' : 'Its file allows no refunds.'}
  </p>
  {#each backend.secrets as name (name)}
    {const isStored = $derived(stored.value?.some(({ id }) => id === name))}
    <TextField
      label="Key: {name}"
      hint={isStored
        ? 'You have a secret of this name. Leave this empty only if that one is meant for this address.'
        : 'It is sent to that address only. No AI app sees it.'}
      type="password"
      required={!isStored}
      bind:value={() => typed[name] ?? '', (value) => (typed[name] = value)}
    />
  {/each}
</FormDialog>
