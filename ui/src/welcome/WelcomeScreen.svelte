<!-- @component First run. Each step is ticked by what has really happened, so it can be left and come back to. -->
<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import { Task } from '../api/task.svelte.ts';
  import CallLinks from '../calls/CallLinks.svelte';
  import { callAndReview } from '../calls/owner.ts';
  import Button from '../components/Button.svelte';
  import Notice from '../components/Notice.svelte';
  import Screen from '../components/Screen.svelte';
  import Text from '../components/Text.svelte';
  import { toastFailure } from '../components/toasts.svelte.ts';
  import { listAccounts } from '../connections/accounts.ts';
  import ConnectApp from '../connections/ConnectApp.svelte';
  import ShopDialog from '../connections/kinds/shop/Dialog.svelte';
  import VaultDialog from '../connections/kinds/vault/Dialog.svelte';
  import { count } from '../format/words.ts';
  import ImportOrders from '../orders/ImportOrders.svelte';
  import { ordersChanged } from '../orders/orders.ts';
  import { getHost } from '../shell/host.ts';
  import { router } from '../shell/router.svelte.ts';
  import Step from './Step.svelte';

  const APP = 'claude-desktop';

  const host = getHost();
  const orders = live(() => api.listOrders({}), ordersChanged);
  const app = live(() => api.getApp(APP), ['clients']);
  const calls = live(async () => {
    const callerId = app.value?.client?.id;
    return callerId ? api.listCalls({ callerId, limit: 3 }) : [];
  }, ['call']);
  const vaults = live(() => listAccounts('vault'), ['settings']);
  let addingShop = $state(false);
  let addingVault = $state(false);
  const trying = new Task();
  const example = $derived(orders.value?.items[0]);

  /** Only ever on a sample order, so that trying it out refunds no real customer. */
  async function tryRefund() {
    await api.addSampleOrders();
    const { items } = await api.listOrders({ search: 'SO20261027' });
    const order = items.find(({ sample, status }) => sample && (status === 'PAID' || status === 'SHIPPED'));
    if (example?.source) throw new Error('Your orders come from your own shop, so there is no sample to refund.');
    if (!order) throw new Error('No sample order is left to refund. Remove the sample data in Orders to start afresh.');
    await callAndReview('create_refund_ticket', { orderNo: order.id, reason: 'Trying out Salver' });
  }

  const finish = () => host.change({ firstRunDone: true }).then(() => router.go('/inbox'), toastFailure);
</script>

<Screen title="Get started">
  {#snippet actions()}
    <Button variant={calls.value?.length ? 'primary' : 'default'} onclick={finish}>Finish set-up</Button>
  {/snippet}
  <Notice tone="accent" title="AI apps ask. You decide.">
    Claude looks things up freely. Anything that cannot be undone waits for you, on a card that shows what it will do.
    {#snippet actions()}
      <Button variant="primary" busy={trying.busy} onclick={() => trying.run(tryRefund)}>Try a refund</Button>
    {/snippet}
  </Notice>
  {#if trying.error}<Notice tone="danger"><Text text={trying.error} /></Notice>{/if}
  <ol class="stack">
    <Step number={1} title="Choose what to try" done={!!example || !!vaults.value?.length}>
      <p class="muted">
        {#if example?.source}
          Salver reads <a href="#/orders">orders</a> from your shop.
        {:else if orders.value?.total}
          Salver holds <a href="#/orders">{count(orders.value.total, 'order')}</a>. Import again to bring them up to
          date.
        {:else}
          Connect your shop or import its orders (CSV, TSV or Excel), add your Obsidian vault, or start with samples
          that you can remove later.
        {/if}
        {#if vaults.value?.length}It has <a href="#/connections">{count(vaults.value.length, 'vault')}</a>.{/if}
      </p>
      <div class="row sources">
        <ImportOrders />
        {#if !example?.source}<Button onclick={() => (addingShop = true)}>Connect a shop…</Button>{/if}
        <Button onclick={() => (addingVault = true)}>Add your vault…</Button>
        {#if !example}<Button onclick={() => api.addSamples().catch(toastFailure)}>Use sample data</Button>{/if}
      </div>
    </Step>
    <Step number={2} title="Connect an app" done={app.value?.state === 'connected'}>
      <ConnectApp app={APP} onconnected={app.refresh} />
      <p class="muted small">Cursor, VS Code and other apps are in <a href="#/connections">Connections</a>.</p>
    </Step>
    <Step number={3} title="See its first call" done={!!calls.value?.length}>
      {#if calls.value?.length}
        <CallLinks calls={calls.value} />
      {:else}
        <p class="muted">
          Ask Claude: “What is the status of order <Text text={example?.id ?? 'SO20261027001'} />?” Its call will show
          here.
        </p>
      {/if}
    </Step>
  </ol>
</Screen>
{#if addingShop}<ShopDialog onclose={() => (addingShop = false)} />{/if}
{#if addingVault}<VaultDialog onclose={() => (addingVault = false)} />{/if}

<style>
  ol {
    gap: var(--space-6);
  }
  .sources {
    flex-wrap: wrap;
  }
</style>
