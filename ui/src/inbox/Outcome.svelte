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
  import { router } from '../shell/router.svelte.ts';

  const TITLES = {
    pending: 'Waiting',
    applying: 'Being applied…',
    applied: 'Done',
    failed: 'It failed',
    unknown: 'Did this happen?',
    denied: 'Denied. Nothing was changed',
    expired: 'Nobody decided in time. Nothing was changed',
    withdrawn: 'Withdrawn. Nothing was changed',
    stale: 'This preview was out of date. Nothing was changed',
  };

  let { request, onchange }: { request: Approval; onchange: () => Promise<void> } = $props();
  const { id, state, reason, error, decidedBy, decidedAt, supersededBy } = $derived(request);
  const task = new Task();

  const refresh = () => task.run(async () => router.go(`/inbox/${(await api.refreshApproval(id)).id}`));
  const resolve = (happened: boolean) => task.run(() => api.resolveApproval(id, { happened }).then(onchange));
</script>

<Notice tone={state === 'stale' ? 'waiting' : LOOKS[state].tone} icon={LOOKS[state].icon} title={TITLES[state]}>
  {#if state === 'unknown'}
    <p>
      Salver could not tell whether this took effect, and will not try it again. Check for yourself, then say what you
      found. Other changes to <Text text={request.targets.map(({ label }) => label).join(', ') || 'its target'} /> are refused
      until then.
    </p>
    <div class="row buttons">
      <Button disabled={task.busy} onclick={() => resolve(true)}>It happened</Button>
      <Button disabled={task.busy} onclick={() => resolve(false)}>It did not happen</Button>
    </div>
  {:else}
    {#if reason}
      <p><Text text={reason} multiline /></p>
    {:else if error && (state === 'failed' || state === 'withdrawn')}
      <p><Text text={error.message} multiline /></p>
    {/if}
    {#if decidedBy && decidedAt}<p class="muted">Decided by <Text text={decidedBy} /> · <Time at={decidedAt} /></p>{/if}
    {#if supersededBy}
      <div class="row buttons"><Button href="#/inbox/{supersededBy}">Open the fresh request</Button></div>
    {:else if request.asked && (state === 'stale' || state === 'expired' || state === 'failed')}
      <div class="row buttons"><Button busy={task.busy} onclick={refresh}>Get a fresh preview</Button></div>
    {/if}
  {/if}
</Notice>
{#if task.error}<Notice tone="danger"><Text text={task.error} /></Notice>{/if}

<style>
  .buttons {
    margin: var(--space-2) 0 var(--space-1);
  }
</style>
