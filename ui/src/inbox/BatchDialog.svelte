<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import { Task } from '../api/task.svelte.ts';
  import type { Approval, BatchItem } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import Dialog from '../components/Dialog.svelte';
  import Money from '../components/Money.svelte';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import { toast } from '../components/toasts.svelte.ts';
  import { totals } from '../format/money.ts';
  import { count } from '../format/words.ts';
  import { headline, warningsOf } from './request.ts';

  let { requests, onclose }: { requests: Approval[]; onclose: () => void } = $props();
  const task = new Task();
  let refused = $state.raw<BatchItem[]>();

  const included = $derived(requests.filter(({ batchable }) => batchable));
  const leftOut = $derived(requests.filter(({ batchable }) => !batchable));
  const sums = $derived(totals(included.flatMap(({ facts }) => facts.filter((fact) => fact.type === 'amount'))));
  const paying = $derived(included.filter(({ preview }) => preview.movesMoney).length);
  const lasting = $derived(included.filter(({ undoable }) => !undoable).length);

  async function approve() {
    const items = await api.approveBatch({ ids: included.map(({ id }) => id) });
    if (items.some(({ applied }) => !applied)) {
      refused = items.filter(({ applied }) => !applied);
    } else {
      toast(`Approved ${count(items.length, 'request')}.`);
      onclose();
    }
  }
</script>

{#snippet link(request: Approval)}
  <a href="#/inbox/{request.id}" onclick={onclose}><Text text={headline(request)} /></a>
{/snippet}

<Dialog
  title={included.length ? `Approve ${count(included.length, 'request')}?` : 'Decide these one by one'}
  width={540}
  {onclose}
>
  {#if refused}
    <Notice tone="danger" title="{included.length - refused.length} of {included.length} were applied. These were not:">
      {#each included as request (request.id)}
        {const message = $derived(refused.find(({ id }) => id === request.id)?.message)}
        {#if message}<p>{@render link(request)}: <Text text={message} /></p>{/if}
      {/each}
    </Notice>
  {:else if included.length}
    {#if paying}
      <Notice tone="danger"><strong>Approving moves money.</strong> It pays out {count(paying, 'request')}.</Notice>
    {/if}
    <div class="panel">
      <!-- svelte-ignore a11y_no_noninteractive_tabindex (the keyboard must be able to scroll it) -->
      <ul class="scrolls" aria-label="To approve" tabindex="0">
        {#each included as request (request.id)}
          <li>
            <p><strong><Text text={request.preview.title} /></strong></p>
            <p class="muted small"><Text text={request.preview.subject} /> · <Text text={request.caller.name} /></p>
            {#each warningsOf(request) as text, index (index)}<p class="warning small"><Text {text} /></p>{/each}
          </li>
        {/each}
      </ul>
      {#each sums as sum (sum.currency)}
        <p class="total row" data-testid="total">
          <span class="grow">Total{sums.length > 1 && !sum.currency ? ' with no currency' : ''}</span>
          <strong><Money {...sum} /></strong>
        </p>
      {/each}
    </div>
    {#if lasting}<p class="muted">
        {lasting === included.length ? 'This' : `${lasting} of them`} cannot be undone.
      </p>{/if}
  {/if}
  {#if leftOut.length}
    <Notice tone="waiting" title="Left out, because each may be a duplicate">
      {#each leftOut as request (request.id)}<p>{@render link(request)}</p>{/each}
    </Notice>
  {/if}
  {#if task.error}<Notice tone="danger"><Text text={task.error} /></Notice>{/if}
  {#snippet actions()}
    <Button onclick={onclose}>{refused ? 'Close' : 'Cancel'}</Button>
    {#if included.length && !refused}
      <Button variant="primary" busy={task.busy} onclick={() => task.run(approve)}>
        Approve {included.length}{paying ? ' and pay' : ''}
      </Button>
    {/if}
  {/snippet}
</Dialog>

<style>
  .panel {
    flex: none;
    overflow: hidden;
  }
  ul {
    max-height: 34vh;
  }
  li,
  .total {
    padding: 6px var(--space-3);
  }
  li + li,
  .total {
    border-top: 1px solid var(--line);
  }
  .total {
    background: var(--sunken);
  }
  .warning {
    color: var(--waiting);
  }
</style>
