<!-- @component A few calls, a line each, which lead to Activity. -->
<script lang="ts">
  import type { CallSummary } from '../api/types.ts';
  import Text from '../components/Text.svelte';
  import { clockTime } from '../format/time.ts';
  import { getHost } from '../shell/host.ts';
  import StateIcon from './StateIcon.svelte';

  let { calls }: { calls: CallSummary[] } = $props();
  const host = getHost();
</script>

<ol>
  {#each calls as call (call.id)}
    <li>
      <a class="row" href="#/activity/{call.chainId}/{call.id}">
        <StateIcon of={call.status} />
        <span class="grow truncate">
          <Text text={host.titleOf(call)} /> <span class="muted gist"><Text text={call.gist} /></span>
        </span>
        <span class="muted small">{clockTime(call.startedAt)}</span>
      </a>
    </li>
  {/each}
</ol>

<style>
  a {
    margin: 0 calc(-1 * var(--space-2));
    padding: var(--space-1) var(--space-2);
    border-radius: var(--radius);
    color: inherit;
    text-decoration: none;
  }
  a:hover {
    background: var(--hover);
  }
  .gist {
    margin-left: var(--space-1);
  }
</style>
