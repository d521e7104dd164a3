<script lang="ts">
  import ReceiptText from '@lucide/svelte/icons/receipt-text';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import Badge from '../components/Badge.svelte';
  import Empty from '../components/Empty.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Money from '../components/Money.svelte';
  import Notice from '../components/Notice.svelte';
  import Pager from '../components/Pager.svelte';
  import Section from '../components/Section.svelte';
  import Table from '../components/Table.svelte';
  import Text from '../components/Text.svelte';
  import Time from '../components/Time.svelte';
  import LongText from '../calls/LongText.svelte';
  import OrderLink from './OrderLink.svelte';
  import { ordersChanged, REASONS, TICKET_TONES } from './orders.ts';
  import OrderTable from './OrderTable.svelte';

  const COLUMNS = [
    { label: 'Order' },
    { label: 'Customer' },
    { label: 'Ticket' },
    { label: 'Amount', numeric: true },
    { label: 'Reason' },
  ];

  let { onchoose }: { onchoose: (orderNo: string) => void } = $props();
  let page = $state(1);
  const query = live(() => api.listRefunds({ page }), ordersChanged);
</script>

<Loaded {query}>
  {#snippet children({ tickets, withoutTicket })}
    {#if tickets.items.length}
      <Table label="Refund tickets" columns={COLUMNS}>
        {#each tickets.items as ticket (ticket.id)}
          {const { orderNo, sample, lines, status, amount, currency, reasonCode } = $derived(ticket)}
          <tr>
            <td><OrderLink {orderNo} {sample} {lines} {onchoose} /></td>
            <td class="words"><Text text={ticket.customer} /></td>
            <td>
              <Badge tone={TICKET_TONES[status]}>{status}</Badge>
              {#if ticket.warning}<Badge tone="danger">Check before paying</Badge>{/if}
              <p class="muted small"><Time at={ticket.createdAt} /></p>
            </td>
            <td class="numeric"><Money {amount} {currency} /></td>
            <td class="words">
              <LongText text={ticket.reason} limit={120} />
              {#if reasonCode}<p class="muted small">{REASONS[reasonCode]}</p>{/if}
            </td>
          </tr>
        {/each}
      </Table>
    {:else if !tickets.total}
      <Empty icon={ReceiptText} title="No refund tickets">
        Each refund that you approve opens a ticket here. It stays open until the customer has been paid.
      </Empty>
    {/if}
    {#if withoutTicket.note}<Notice tone="waiting"><Text text={withoutTicket.note} /></Notice>{/if}
    {#if withoutTicket.items.length}
      <Section title="REFUNDING in the shop, with no ticket here">
        <OrderTable label="Refunds with no ticket" orders={withoutTicket.items} {onchoose} />
      </Section>
    {/if}
    <Pager bind:page size={tickets.size} total={Math.max(tickets.total, withoutTicket.total)} />
  {/snippet}
</Loaded>

<style>
  td {
    vertical-align: top;
  }
  .words {
    min-width: 104px;
  }
</style>
