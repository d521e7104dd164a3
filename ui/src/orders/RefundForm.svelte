<!-- @component Asks for a refund, which then gets the same card as an AI app's. -->
<script lang="ts">
  import type { Task } from '../api/task.svelte.ts';
  import type { OrderDetails } from '../api/types.ts';
  import { callAndReview } from '../calls/owner.ts';
  import Field from '../components/Field.svelte';
  import Money from '../components/Money.svelte';
  import Notice from '../components/Notice.svelte';
  import Quantities from '../components/Quantities.svelte';
  import Select from '../components/Select.svelte';
  import Text from '../components/Text.svelte';
  import TextField from '../components/TextField.svelte';
  import { chosenLines } from '../format/lines.ts';
  import { REASONS } from './orders.ts';

  const CODES = Object.entries({ '': 'None', ...REASONS }).map(([value, label]) => ({ value, label }));

  interface Props {
    /** The submit button is outside the form, and shares `id` and `asking`. */
    id: string;
    asking: Task;
    details: OrderDetails;
    /** Called when a rule or a policy has let the refund run at once. */
    onunasked: () => void;
  }

  let { id, details, asking, onunasked }: Props = $props();
  const { order, balance } = $derived(details);
  const lines = $derived(
    (order.details.items ?? [])
      .map(({ lineId, name }, index) => ({ id: lineId, name, most: balance.lines[index]?.quantityLeft ?? 0 }))
      .filter(({ most }) => most > 0),
  );
  const hasPrices = $derived(balance.lines.every(({ paidForRest }) => paidForRest !== null));

  const blank = () => ({ part: 'rest', chosen: {} as Record<string, number | null>, amount: '', reason: '', code: '' });
  let typed = $state(blank());

  // An error is about the form as it was. It then keeps its room, so that nothing moves under a second click.
  let isErrorOutdated = $derived.by(() => (void $state.snapshot(typed), true));

  async function ask() {
    const { part, chosen, reason, code } = typed;
    const items = part === 'items' ? chosenLines(lines, chosen) : undefined;
    const amount = (part !== 'rest' && typed.amount.trim()) || undefined;
    // With neither, the tool would refund all that is left.
    if (items?.length === 0) throw new Error('Choose how many of each item to refund.');
    if (part === 'amount' && !amount) throw new Error('Type the amount to refund.');
    const wanted = { orderNo: order.id, reason, items, amount, reasonCode: code || undefined };
    if ((await callAndReview('create_refund_ticket', wanted)).error) return;
    typed = blank();
    onunasked();
  }

  function onsubmit(event: SubmitEvent) {
    event.preventDefault();
    isErrorOutdated = false;
    void asking.run(ask);
  }

  const reveal = (element: HTMLElement) => element.scrollIntoView({ block: 'nearest' });
</script>

<form {id} class="stack" {onsubmit}>
  <div class="row parts" role="radiogroup" aria-label="What to refund">
    <label class="row">
      <input type="radio" name="part" value="rest" bind:group={typed.part} />
      <span>All that is left, <Money amount={balance.refundable} currency={order.currency} /></span>
    </label>
    {#if lines.length}
      <label class="row"><input type="radio" name="part" value="items" bind:group={typed.part} />Some items</label>
    {/if}
    <label class="row"><input type="radio" name="part" value="amount" bind:group={typed.part} />An amount</label>
  </div>
  {#if typed.part === 'items'}<Quantities label="Items to refund" {lines} bind:chosen={typed.chosen} />{/if}
  {#if typed.part !== 'rest'}
    {const isOptional = $derived(typed.part === 'items' && hasPrices)}
    <TextField
      label="Amount to refund"
      inputmode="decimal"
      optional={isOptional}
      required={!isOptional}
      placeholder={isOptional ? 'If empty: what was paid for these items, without shipping' : undefined}
      bind:value={typed.amount}
    />
  {/if}
  <div class="why">
    <TextField label="Reason for a refund" required maxlength={2000} bind:value={typed.reason} />
    <Field label="Reason code" optional>
      {#snippet children(control)}<Select options={CODES} bind:value={typed.code} {...control} />{/snippet}
    </Field>
  </div>
  {#if asking.error}<div style:visibility={isErrorOutdated ? 'hidden' : undefined} {@attach reveal}>
      <Notice tone="danger"><Text text={asking.error} /></Notice>
    </div>{/if}
</form>

<style>
  form {
    gap: var(--space-2);
  }
  .parts {
    flex-wrap: wrap;
    gap: 0 var(--space-4);
  }
  .parts label {
    gap: 6px;
    min-height: 24px;
  }
  .why {
    display: grid;
    grid-template-columns: minmax(0, 1fr) 176px;
    gap: var(--space-3);
  }
</style>
