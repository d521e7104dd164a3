<!-- @component One order with its customer, its lines and its history, and a way to refund it. -->
<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import { Task } from '../api/task.svelte.ts';
  import type { OrderBackend, OrderDetails } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import Dialog from '../components/Dialog.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Notice from '../components/Notice.svelte';
  import Section from '../components/Section.svelte';
  import { revealed } from '../format/hidden.ts';
  import { isZero } from '../format/money.ts';
  import { traceLink } from '../overview/links.ts';
  import OrderFacts from './OrderFacts.svelte';
  import OrderHistory from './OrderHistory.svelte';
  import OrderLines from './OrderLines.svelte';
  import { isSpent, ordersChanged } from './orders.ts';
  import RefundForm from './RefundForm.svelte';

  interface Props {
    orderNo: string;
    shop?: OrderBackend | null;
    onsearch: (text: string) => void;
    onclose: () => void;
  }

  let { orderNo, shop, onsearch, onclose }: Props = $props();
  const query = live(() => api.getOrder({ orderNo }), ordersChanged);
  const form = $props.id();
  const asking = new Task();
  let wasUnasked = $state(false);

  function obstacleOf(details: OrderDetails): string | undefined {
    const { order, balance, tickets } = details;
    if (shop && !shop.refunds) return `${revealed(shop.name)} is connected for looking up only.`;
    if (!isZero(balance.refundable)) return undefined;
    if (isSpent(details)) return 'Nothing is left to refund.';
    const status = tickets.find((ticket) => ticket.status === 'OPEN')?.earlierStatus ?? order.status;
    return `The shop has this order as ${status}, so it cannot be refunded here.`;
  }
</script>

<Dialog title="Order {revealed(orderNo)}" width={880} {onclose}>
  <Loaded {query}>
    {#snippet children(details)}
      {const obstacle = $derived(obstacleOf(details))}
      <div class="columns">
        <OrderFacts {details} {onsearch} />
        <div class="stack work">
          {#if details.order.details.items?.length}<OrderLines {details} />{/if}
          <Section title="History" level={3}>
            {#snippet actions()}
              {#if details.tickets.length}
                <a class="small" href={traceLink(details.order.id)}>Who changed this order, and why</a>
              {/if}
            {/snippet}
            <OrderHistory {details} shop={shop?.name} />
          </Section>
          {#if wasUnasked}
            <Notice tone="waiting">The refund was made with no card, since your own rule or policy allows it.</Notice>
          {/if}
          <Section title="New refund" level={3}>
            {#if obstacle}<p class="muted">{obstacle}</p>{:else}<RefundForm
                id={form}
                {details}
                {asking}
                onunasked={() => (wasUnasked = true)}
              />{/if}
          </Section>
        </div>
      </div>
    {/snippet}
  </Loaded>
  {#snippet actions()}
    <Button onclick={onclose}>Close</Button>
    {#if query.value && !query.error && !obstacleOf(query.value)}
      <Button type="submit" {form} variant="primary" busy={asking.busy}>Review refund</Button>
    {/if}
  {/snippet}
</Dialog>

<style>
  .columns {
    display: grid;
    grid-template-columns: 280px minmax(0, 1fr);
    gap: var(--space-5);
    align-items: start;
  }
  .work {
    gap: var(--space-4);
  }
</style>
