<script lang="ts">
  import FileX from '@lucide/svelte/icons/file-x';
  import { ApiFailure } from '../api/client.ts';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import type { AgentDetail, AgentPreferences } from '../api/types.ts';
  import Empty from '../components/Empty.svelte';
  import Loaded from '../components/Loaded.svelte';
  import { router } from '../shell/router.svelte.ts';
  import { agentPath, concernsAgents } from './agents.ts';
  import AgentWorkbench from './AgentWorkbench.svelte';
  import type { Edits } from './edits.svelte.ts';

  interface Props {
    id: string;
    preferences: AgentPreferences;
    edits: Edits;
    /** As the list has it, which looks again at midnight. */
    isOutOfBudget: boolean;
    ondeleted: () => Promise<void>;
  }

  let { id, preferences, edits, isOutOfBudget, ondeleted }: Props = $props();
  const mustWait = $derived(isOutOfBudget);
  const query = live(() => (void mustWait, api.getAgent(id).catch(absent)), concernsAgents);

  function absent(failure: unknown): null {
    if (failure instanceof ApiFailure && failure.error.code === 'not_found') return null;
    throw failure;
  }

  // The agent has been renamed: here, in its file, or since the link was made.
  $effect(() => {
    const now = query.value?.id;
    if (now && now !== id) router.replace([agentPath(now), router.part].filter(Boolean).join('/'));
  });

  const show = (saved: AgentDetail) => query.set(saved);
  const leave = () => ondeleted().then(() => router.replace('/agents'));
</script>

<Loaded {query}>
  {#snippet children(agent)}
    {#if !agent}
      <Empty icon={FileX} title="This agent is gone">
        Its file is no longer in the agents folder. What it did is still in <a href="#/activity">Activity</a>.
      </Empty>
    {:else if agent.id === id}
      <AgentWorkbench {agent} {preferences} {edits} onsaved={show} ondeleted={leave} />
    {/if}
  {/snippet}
</Loaded>
