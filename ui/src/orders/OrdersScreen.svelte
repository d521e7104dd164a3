<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import Text from '../components/Text.svelte';
  import { ordersChanged } from './orders.ts';
  import ImportOrders from './ImportOrders.svelte';
  import Screen from '../components/Screen.svelte';
  import Tabs from '../components/Tabs.svelte';
  import { router } from '../shell/router.svelte.ts';
  import OrderDialog from './OrderDialog.svelte';
  import OrderList from './OrderList.svelte';
  import TicketList from './TicketList.svelte';

  const backend = live(api.getOrderSystem, ordersChanged);
  let chosen = $state<string>();
  const showsTickets = $derived(router.item === 'tickets');
  const onchoose = (orderNo: string) => (chosen = orderNo);
</script>

<Screen title="Orders" layout="wide">
  {#snippet actions()}
    {#if backend.value}
      <a href="#/connections" class="muted small">Live from <Text text={backend.value.name} /></a>
    {:else}
      <ImportOrders />
    {/if}
  {/snippet}
  {#snippet toolbar()}
    <Tabs
      label="Lists"
      tabs={[
        { label: 'All orders', href: '#/orders', current: !showsTickets },
        { label: 'Refund tickets', href: '#/orders/tickets', current: showsTickets },
      ]}
    />
  {/snippet}
  {#if showsTickets}<TicketList {onchoose} />{:else}<OrderList isLive={!!backend.value} {onchoose} />{/if}
</Screen>
{#if chosen !== undefined}<OrderDialog orderNo={chosen} onclose={() => (chosen = undefined)} />{/if}
