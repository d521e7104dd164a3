<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import type { Ticket } from '../api/types.ts';
  import Badge from '../components/Badge.svelte';
  import Button from '../components/Button.svelte';
  import FormDialog from '../components/FormDialog.svelte';
  import Money from '../components/Money.svelte';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import Time from '../components/Time.svelte';
  import { TICKET_TONES } from './orders.ts';

  let { ticket, isLive }: { ticket: Ticket; isLive: boolean } = $props();
  let ending = $state<'close' | 'cancel'>();
</script>

<section class="panel stack" aria-label="Refund ticket {ticket.id}">
  <p class="row">
    <strong class="grow">Refund of <Money amount={ticket.amount} currency={ticket.currency} /></strong>
    <Badge tone={TICKET_TONES[ticket.status]}>{ticket.status}</Badge>
  </p>
  {#if ticket.warning}<Notice tone="danger"><Text text={ticket.warning} /></Notice>{/if}
  <p><Text text={ticket.reason} multiline /></p>
  <p class="muted small">
    Asked by <Text text={ticket.requestedBy} />, approved by <Text text={ticket.approvedBy ?? 'your policy'} />
    <Time at={ticket.createdAt} />.
    {#if ticket.backendId}Your order system calls it <Text text={ticket.backendId} />.{/if}
    {#if ticket.endedBy && ticket.endedAt}Ended by <Text text={ticket.endedBy} /> <Time at={ticket.endedAt} />.{/if}
  </p>
  {#if ticket.status === 'OPEN'}
    <div class="row">
      <Button onclick={() => (ending = 'close')}>Close as paid…</Button>
      <Button onclick={() => (ending = 'cancel')}>Cancel the refund…</Button>
    </div>
  {/if}
</section>

{#if ending}
  <FormDialog
    title={ending === 'close' ? 'Has the refund been paid?' : 'Cancel this refund?'}
    action={ending === 'close' ? 'Close the ticket' : 'Cancel the refund'}
    dismiss="Keep it open"
    onsubmit={() => (ending === 'close' ? api.closeTicket : api.cancelTicket)(ticket.id)}
    onclose={() => (ending = undefined)}
  >
    {#if isLive}
      The refund was sent to your order system, and this changes nothing there. First check that it has been
      {ending === 'close' ? 'paid' : 'cancelled'} in that system.
    {:else if ending === 'close'}
      Salver moves no money, so pay the customer first. The order becomes CLOSED, and cannot be refunded again.
    {:else}
      No refund is paid, and the order goes back to {ticket.earlierStatus}.
    {/if}
  </FormDialog>
{/if}

<style>
  section {
    --gap: var(--space-2);
    flex: none;
    padding: var(--space-3) var(--space-4);
  }
</style>
