<!-- @component The shop's own API as the source of orders, set up from a file that an engineer has written. -->
<script lang="ts">
  import { api } from '../api/client.ts';
  import { live } from '../api/live.svelte.ts';
  import { Task } from '../api/task.svelte.ts';
  import type { OrderBackend } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import ChooseFiles from '../components/ChooseFiles.svelte';
  import FormDialog from '../components/FormDialog.svelte';
  import Notice from '../components/Notice.svelte';
  import Rows from '../components/Rows.svelte';
  import Section from '../components/Section.svelte';
  import Text from '../components/Text.svelte';
  import { ordersChanged } from '../orders/orders.ts';
  import OrderBackendDialog from './OrderBackendDialog.svelte';

  const query = live(() => api.get<OrderBackend | null>('/order-backend'), ordersChanged);
  const task = new Task();
  let chosen = $state<{ text: string; backend: OrderBackend }>();
  let findings = $state<string>();
  let removing = $state(false);

  function attempt(work: () => Promise<unknown>) {
    findings = undefined;
    void task.run(work);
  }

  async function read([file]: File[]) {
    const text = (await file?.text()) ?? '';
    chosen = { text, backend: await api.post<OrderBackend>('/order-backend/preview', { text }) };
  }

  async function test() {
    findings = await api.post<string>('/order-backend/test');
  }

  async function remove() {
    await api.delete('/order-backend');
    findings = task.error = undefined;
  }
</script>

<Section title="Order system">
  {#snippet actions()}
    <ChooseFiles accept=".toml" onchoose={(files) => attempt(() => read(files))}>Choose its file…</ChooseFiles>
  {/snippet}
  <Rows label="Order system">
    {#if query.value || query.error}
      <li class="row">
        <div class="grow">
          <strong><Text text={query.error ? 'Its file needs mending' : (query.value?.name ?? '')} /></strong>
          <p class="muted small"><Text text={query.error ?? query.value?.url ?? ''} /></p>
        </div>
        <Button aria-label="Test the order system" busy={task.busy} onclick={() => attempt(test)}>Test</Button>
        <Button aria-label="Remove the order system" onclick={() => (removing = true)}>Remove</Button>
      </li>
    {:else}
      <li class="muted">Orders come from your imports. If your shop has an API, ask an engineer for its file.</li>
    {/if}
  </Rows>
  {#if task.error}<Notice tone="danger"><Text text={task.error} /></Notice>{/if}
  {#if findings}<Notice tone="success"><Text text={findings} /></Notice>{/if}
</Section>

{#if chosen}
  <OrderBackendDialog {...chosen} onconnected={(found) => (findings = found)} onclose={() => (chosen = undefined)} />
{:else if removing}
  <FormDialog
    title="Remove the order system?"
    action="Remove"
    destructive
    onsubmit={remove}
    onclose={() => (removing = false)}
  >
    Orders come from your imports again. Its refund tickets are kept, and come back if you connect it again.
  </FormDialog>
{/if}
