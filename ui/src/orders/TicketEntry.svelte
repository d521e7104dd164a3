<!-- @component A ticket in its order's history: what it is for, who asked, approved and ended it, and how to end it. -->
<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import type { OrderDetails, Ticket } from '../api/types.ts';
  import Badge from '../components/Badge.svelte';
  import Button from '../components/Button.svelte';
  import Money from '../components/Money.svelte';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import Time from '../components/Time.svelte';
  import EndTicketDialog from './EndTicketDialog.svelte';
  import { contentsOf, REASONS, TICKET_TONES } from './orders.ts';

  let { ticket, details, shop = 'The shop' }: { ticket: Ticket; details: OrderDetails; shop?: string } = $props();
  const { requestId, approvedBy, backendId } = $derived(ticket);
  let ending = $state<'close' | 'cancel'>();

  /** The ticket has only the rule's id. Its request has the rule as it was worded then, until that is purged. */
  const isByRule = $derived(!!approvedBy?.startsWith('the rule '));
  const rule = live(async () => (isByRule ? (await api.getApproval(requestId)).grounds.rule : null));
  const inShop = $derived(details.order.details.refunds?.find(({ id }) => id === backendId)?.state);
</script>

<section class="stack" aria-label="Refund ticket {ticket.id}">
  <p class="row">
    <strong class="grow">Refund of <Money amount={ticket.amount} currency={ticket.currency} /></strong>
    {#if ticket.reasonCode}<Badge>{REASONS[ticket.reasonCode]}</Badge>{/if}
    <Badge tone={TICKET_TONES[ticket.status]}>{ticket.status}</Badge>
  </p>
  {#if ticket.warning}<Notice tone="danger"><Text text={ticket.warning} /></Notice>{/if}
  {#if ticket.lines.length}<p><Text text={contentsOf(ticket.lines)} /></p>{/if}
  <p>“<Text text={ticket.reason} multiline />”</p>
  <div class="muted small">
    <p>
      Asked by <Text text={ticket.requestedBy} />, approved by
      <Text text={isByRule ? 'your rule' : (approvedBy ?? 'your policy')} />
      <Time at={ticket.createdAt} />{#if rule.value}: <Text text={rule.value.words} />{:else}.{/if}
      {#if backendId}<Text text={shop} /> calls it <Text text={backendId} />.{/if}
    </p>
    {#if ticket.endedBy && ticket.endedAt}
      <p>
        {ticket.status === 'CLOSED' ? 'Closed as paid' : 'Cancelled'}
        <Time at={ticket.endedAt} /> by <Text text={ticket.endedBy} />.
      </p>
    {/if}
  </div>
  {#if ticket.status === 'OPEN'}
    {#if inShop === 'pending' && !ticket.warning}
      <p class="small"><Text text={shop} /> has yet to pay it. The ticket ends by itself when that is settled.</p>
    {:else if inShop === 'recorded'}
      <p class="small"><Text text={shop} /> has only recorded it. Close it once the customer has been paid.</p>
    {:else if details.order.source && !backendId}
      <p class="small">
        It was sent to <Text text={shop} />, which has not confirmed it. Check there before you pay again.
      </p>
    {/if}
    <div class="row buttons">
      <Button onclick={() => (ending = 'close')}>Close as paid…</Button>
      <Button onclick={() => (ending = 'cancel')}>Cancel the refund…</Button>
    </div>
  {/if}
</section>

{#if ending}<EndTicketDialog {ticket} {details} {shop} {ending} onclose={() => (ending = undefined)} />{/if}

<style>
  section {
    gap: 2px;
  }
  .buttons {
    margin-top: var(--space-1);
  }
</style>
