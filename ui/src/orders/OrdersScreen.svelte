<script lang="ts">
  import ImportOrders from './ImportOrders.svelte';
  import Screen from '../components/Screen.svelte';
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
    <nav class="row" aria-label="Lists">
      <a href="#/orders" aria-current={showsTickets ? undefined : 'page'}>All orders</a>
      <a href="#/orders/tickets" aria-current={showsTickets ? 'page' : undefined}>Refund tickets</a>
    </nav>
  {/snippet}
  {#if showsTickets}<TicketList {onchoose} />{:else}<OrderList {onchoose} />{/if}
</Screen>
{#if chosen !== undefined}<OrderDialog orderNo={chosen} onclose={() => (chosen = undefined)} />{/if}

<style>
  a {
    padding: var(--space-1) var(--space-3);
    border-radius: var(--radius);
    color: var(--text-muted);
    font-weight: 500;
    text-decoration: none;
  }
  a[aria-current] {
    background: var(--pressed);
    color: var(--text);
  }
</style>
