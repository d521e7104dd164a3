<script lang="ts">
  import Store from '@lucide/svelte/icons/store';
  import Upload from '@lucide/svelte/icons/upload';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import Button from '../components/Button.svelte';
  import Screen from '../components/Screen.svelte';
  import Tabs from '../components/Tabs.svelte';
  import Text from '../components/Text.svelte';
  import ShopDialog from '../connections/kinds/shop/Dialog.svelte';
  import { router } from '../shell/router.svelte.ts';
  import Figures from './Figures.svelte';
  import ImportOrders from './ImportOrders.svelte';
  import OrderDialog from './OrderDialog.svelte';
  import OrderList from './OrderList.svelte';
  import { ordersChanged } from './orders.ts';
  import TicketList from './TicketList.svelte';

  const backend = live(api.getOrderSystem, ordersChanged);
  let chosen = $state<string>();
  let filter = $state({ text: '', status: '' });
  let connecting = $state(false);
  /** The page has one importer, since each would take a file that is dropped on the screen. */
  let importer = $state<HTMLElement>();
  const tab = $derived(router.item === 'tickets' || router.item === 'figures' ? router.item : 'all');
  const onchoose = (orderNo: string) => (chosen = orderNo);

  $effect(() => {
    if (!router.part) return;
    chosen = decodeURIComponent(router.part);
    router.replace('/orders');
  });

  function search(text: string) {
    [chosen, filter] = [undefined, { text, status: '' }];
    router.go('/orders');
  }
</script>

<Screen title="Orders" layout="wide">
  {#snippet actions()}
    {#if backend.value}
      <a href="#/connections" class="muted small">Live from <Text text={backend.value.name} /></a>
    {:else}
      <Button icon={Store} onclick={() => (connecting = true)}>Connect a shop…</Button>
      <div bind:this={importer}><ImportOrders /></div>
    {/if}
  {/snippet}
  {#snippet toolbar()}
    <Tabs
      label="Lists"
      tabs={[
        { label: 'All orders', href: '#/orders', current: tab === 'all' },
        { label: 'Refund tickets', href: '#/orders/tickets', current: tab === 'tickets' },
        { label: 'Sales and refunds', href: '#/orders/figures', current: tab === 'figures' },
      ]}
    />
  {/snippet}
  {#if tab === 'tickets'}
    <TicketList {onchoose} />
  {:else if tab === 'figures'}
    <Figures />
  {:else}
    <OrderList shop={backend.value?.name} bind:filter {onchoose}>
      {#snippet sources()}
        <Button variant="primary" icon={Store} onclick={() => (connecting = true)}>Connect a shop…</Button>
        <Button icon={Upload} onclick={() => importer?.querySelector('button')?.click()}>Import a file…</Button>
      {/snippet}
    </OrderList>
  {/if}
</Screen>
{#if chosen !== undefined}
  <OrderDialog orderNo={chosen} shop={backend.value} onsearch={search} onclose={() => (chosen = undefined)} />
{/if}
{#if connecting}<ShopDialog onclose={() => (connecting = false)} />{/if}
