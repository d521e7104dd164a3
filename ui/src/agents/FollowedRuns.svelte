<!-- @component Among a run's facts: the runs that it follows up, each with what came of its requests. -->
<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import type { FollowedRun } from '../api/types.ts';
  import { LOOKS } from '../calls/states.ts';
  import Badge from '../components/Badge.svelte';
  import Text from '../components/Text.svelte';

  const MOST_SHOWN = 5;

  let { follows }: { follows: FollowedRun[] } = $props();
  /** As one text, so that a run that is fetched anew does not fetch its requests anew. */
  const ids = $derived(
    follows.flatMap(({ outcomes }) => outcomes.slice(0, MOST_SHOWN).map(({ approvalId }) => approvalId)).join(),
  );
  const headlines = live(async () => {
    // A request that has been purged or pruned since has no headline.
    const found = await Promise.allSettled(ids.split(',').filter(Boolean).map(api.getApproval));
    const requests = found.flatMap((each) => (each.status === 'fulfilled' ? [each.value] : []));
    return new Map(
      requests.map(({ id, preview }) => [id, [preview.title, preview.subject].filter(Boolean).join(' · ')]),
    );
  });
</script>

{#each follows as { chainId, outcomes } (chainId)}
  <dt>Follows up</dt>
  <dd data-testid="followed-run">
    <a href="#/activity/{chainId}">An earlier run</a>
    <ul aria-label="Outcomes">
      {#each outcomes.slice(0, MOST_SHOWN) as { approvalId, state } (approvalId)}
        {const headline = $derived(headlines.value?.get(approvalId))}
        <li class="row">
          <Badge tone={LOOKS[state].tone}>{LOOKS[state].label}</Badge>
          {#if headline}<a class="truncate" href="#/inbox/{approvalId}"><Text text={headline} /></a>{/if}
        </li>
      {/each}
    </ul>
    {#if outcomes.length > MOST_SHOWN}<p class="muted small">and {outcomes.length - MOST_SHOWN} more</p>{/if}
  </dd>
{/each}

<style>
  li {
    margin-top: var(--space-1);
  }
</style>
