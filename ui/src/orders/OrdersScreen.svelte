<script lang="ts">
  import ImportOrders from './ImportOrders.svelte';
  import Screen from '../components/Screen.svelte';
  import Tabs from '../components/Tabs.svelte';
  import { router } from '../shell/router.svelte.ts';
  import OrderDialog from './OrderDialog.svelte';
  import OrderList from './OrderList.svelte';
  import TicketList from './TicketList.svelte';

  let chosen = $state<string>();
  const showsTickets = $derived(router.item === 'tickets');
  const onchoose = (orderNo: string) => (chosen = orderNo);
</script>

<Screen title="Orders" layout="wide">
  {#snippet actions()}<ImportOrders />{/snippet}
  {#snippet toolbar()}
    <Tabs
      label="Lists"
      tabs={[
        { label: 'All orders', href: '#/orders', current: !showsTickets },
        { label: 'Refund tickets', href: '#/orders/tickets', current: showsTickets },
      ]}
    />
  {/snippet}
  {#if showsTickets}<TicketList {onchoose} />{:else}<OrderList {onchoose} />{/if}
</Screen>
{#if chosen !== undefined}<OrderDialog orderNo={chosen} onclose={() => (chosen = undefined)} />{/if}
