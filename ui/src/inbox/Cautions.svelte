<!-- @component What the gate knows about a pending request that its preview cannot say. -->
<script lang="ts">
  import type { Approval, ApprovalState } from '../api/types.ts';
  import GroundsView from '../calls/GroundsView.svelte';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';

  const STANDING: Partial<Record<ApprovalState, string>> = {
    pending: 'is waiting too',
    applying: 'is being applied',
    applied: 'was just applied',
    unknown: 'may or may not have happened',
  };

  let { request }: { request: Approval } = $props();
</script>

{#if request.overlaps.length}
  <Notice tone="waiting" title="This may be a duplicate">
    {#each request.overlaps as { id, title, callerName, target, state } (id)}
      <p>
        <a href="#/inbox/{id}"><Text text={title} /></a> from <Text text={callerName} />, also for
        <Text text={target} />, {STANDING[state]}.
      </p>
    {/each}
  </Notice>
{/if}
{#if request.callerUnaware}
  <Notice tone="waiting" title="The caller may think that this failed">
    Salver stopped before it could tell <Text text={request.caller.name} /> that this is waiting. Check that it was not done
    another way.
  </Notice>
{/if}
<GroundsView grounds={request.grounds} />
{#if request.asksBecause}
  <Notice tone="waiting" title="Why you are asked"><Text text={request.asksBecause} /></Notice>
{/if}
