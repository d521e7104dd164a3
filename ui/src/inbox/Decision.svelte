<!-- @component The card's foot. No other button ever takes Approve's place, so a second click does nothing. -->
<script lang="ts">
  import ArrowRight from '@lucide/svelte/icons/arrow-right';
  import Banknote from '@lucide/svelte/icons/banknote';
  import Check from '@lucide/svelte/icons/check';
  import { tick } from 'svelte';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import { Task } from '../api/task.svelte.ts';
  import type { Approval, Denial, RuleProposal } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import { isShortcut, MODIFIER } from '../components/keys.ts';
  import Money from '../components/Money.svelte';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import RuleDialog from '../rules/RuleDialog.svelte';
  import { router } from '../shell/router.svelte.ts';
  import EditDialog from './EditDialog.svelte';

  let { request, next, onchange }: { request: Approval; next?: string; onchange: () => Promise<void> } = $props();
  const task = new Task();
  let denying = $state(false);
  let reason = $state('');
  let always = $state(false);
  let editing = $state(false);
  let proposed = $state.raw<RuleProposal>();
  let foot = $state<HTMLElement>();
  const pending = $derived(request.state === 'pending');
  const host = $derived(request.facts.find((fact) => fact.type === 'host')?.host);
  const movesMoney = $derived(!!request.preview.movesMoney);
  const sum = $derived(request.facts.find((fact) => fact.type === 'amount'));
  const proposal = () => api.proposeRule(request.id);
  const offer = live(async () => (pending ? proposal() : undefined), ['rules']);

  async function focusFirst() {
    await tick();
    foot?.querySelector<HTMLElement>('input:not([type=checkbox]), button')?.focus();
  }

  async function decide(verb: 'approve' | 'deny', denial?: Denial) {
    const decided = await task.run(async () => {
      if (verb === 'approve' && always && host) await api.allowHost(host);
      await (verb === 'approve' ? api.approve(request.id) : api.deny(request.id, denial ?? {}));
      await onchange();
    });
    if (decided) await focusFirst();
  }

  const propose = () => task.run(async () => (proposed = await proposal()));

  function setDenying(on: boolean) {
    denying = on;
    void focusFirst();
  }

  function deny(event: SubmitEvent) {
    event.preventDefault();
    void decide('deny', { reason });
  }

  function onkeydown(event: KeyboardEvent) {
    if (!pending || event.repeat || event.isComposing || document.querySelector('dialog[open]')) return;
    if (denying && event.key === 'Escape') setDenying(false);
    else if (!denying && event.key === 'Enter' && (event.ctrlKey || event.metaKey)) void decide('approve');
    else if (event.key === 'd' && isShortcut(event)) setDenying(true);
    else return;
    event.preventDefault();
  }
</script>

<svelte:window {onkeydown} />

{#if pending || next}
  <div class="foot stack" bind:this={foot}>
    {#if pending && task.error}<Notice tone="danger"><Text text={task.error} /></Notice>{/if}
    {#if !pending}
      <div class="row"><Button icon={ArrowRight} onclick={() => router.go(`/inbox/${next}`)}>Next request</Button></div>
    {:else if denying}
      <form class="row" onsubmit={deny}>
        <input
          class="control"
          aria-label="Reason"
          placeholder="Reason, for the caller (optional)"
          bind:value={reason}
        />
        <Button onclick={() => setDenying(false)}>Cancel</Button>
        <Button type="submit" variant="danger" busy={task.busy}>Deny request</Button>
      </form>
    {:else}
      {#if movesMoney}
        <Notice tone="danger" icon={Banknote}>
          <strong>Approving moves money.</strong>
          {#if sum}<Money amount={sum.amount} currency={sum.currency} /> is paid out.{/if}
        </Notice>
      {/if}
      {#if host}
        <label class="row">
          <input type="checkbox" bind:checked={always} />
          <span class="grow">Always allow this host, <strong><Text text={host} /></strong></span>
        </label>
      {/if}
      <div class="row">
        <button class="link small truncate" onclick={propose}>
          {offer.value?.raises ? 'Raise the rule’s limit…' : movesMoney ? 'Always allow…' : 'Always allow like this…'}
        </button>
        <span class="grow muted small truncate keys">
          {#if !movesMoney}<kbd>D</kbd> deny &ensp;<kbd>{MODIFIER} Enter</kbd> approve{/if}
        </span>
        {#if request.editable.length}<Button disabled={task.busy} onclick={() => (editing = true)}>Edit…</Button>{/if}
        <Button disabled={task.busy} onclick={() => setDenying(true)}>Deny…</Button>
        <Button variant="primary" icon={Check} busy={task.busy} data-testid="approve" onclick={() => decide('approve')}>
          {movesMoney ? 'Approve and pay' : 'Approve'}
        </Button>
      </div>
    {/if}
  </div>
{/if}
{#if editing && pending}<EditDialog {request} {onchange} onclose={() => (editing = false)} />{/if}
{#if proposed}<RuleDialog
    card={{ ...proposed, id: request.id, movesMoney }}
    onsaved={() => decide('approve')}
    onclose={() => (proposed = undefined)}
  />{/if}

<style>
  .keys {
    text-align: right;
  }
  @media (width < 1150px) {
    .keys {
      visibility: hidden;
    }
  }
  .foot {
    flex: none;
    padding: var(--space-3) max(var(--space-6), 50% - 416px);
    border-top: 1px solid var(--line);
  }
</style>
