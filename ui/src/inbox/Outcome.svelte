<!-- @component What came of a request, and what the owner can still do about it. -->
<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import { Task } from '../api/task.svelte.ts';
  import type { Approval } from '../api/types.ts';
  import { LOOKS } from '../calls/states.ts';
  import Button from '../components/Button.svelte';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import Time from '../components/Time.svelte';
  import { linkToOrderOf } from '../orders/orders.ts';
  import { router } from '../shell/router.svelte.ts';

  const TITLES = {
    applying: 'Being applied…',
    applied: 'Done',
    failed: 'It failed',
    denied: 'Denied. Nothing was changed',
    expired: 'Nobody decided in time. Nothing was changed',
    withdrawn: 'Withdrawn. Nothing was changed',
    stale: 'This preview was out of date. Nothing was changed',
  };

  let { request, state }: { request: Approval; state: keyof typeof TITLES } = $props();
  const { id, reason, error, decidedAt, supersededBy, asked, grounds } = $derived(request);
  const decidedBy = $derived(
    grounds.rule && request.decidedBy === `the rule ${grounds.rule.id}`
      ? `your rule: ${grounds.rule.words}`
      : request.decidedBy,
  );
  const orderLink = $derived(linkToOrderOf(request));
  const task = new Task();

  const refresh = () => task.run(async () => router.go(`/inbox/${(await api.refreshApproval(id)).id}`));
</script>

<Notice tone={state === 'stale' ? 'waiting' : LOOKS[state].tone} icon={LOOKS[state].icon} title={TITLES[state]}>
  {#if reason}
    <p><Text text={reason} multiline /></p>
  {:else if error && (state === 'failed' || state === 'withdrawn')}
    <p><Text text={error.message} multiline /></p>
  {/if}
  {#if decidedBy && decidedAt}<p class="muted">Decided by <Text text={decidedBy} /> · <Time at={decidedAt} /></p>{/if}
  {#if supersededBy}
    <div class="row buttons"><Button href="#/inbox/{supersededBy}">Open the fresh request</Button></div>
  {:else if asked && (state === 'stale' || state === 'expired' || state === 'failed')}
    <div class="row buttons"><Button busy={task.busy} onclick={refresh}>Get a fresh preview</Button></div>
  {:else if orderLink && state === 'applied'}
    <div class="row buttons"><Button href={orderLink}>Open the order</Button></div>
  {/if}
</Notice>
{#if task.error}
  <Notice tone="danger" title="There is no fresh preview">
    <Text text={task.error === reason ? 'Salver has checked again, and this still cannot be done.' : task.error} />
  </Notice>
{/if}

<style>
  .buttons {
    margin: var(--space-2) 0 var(--space-1);
  }
</style>
