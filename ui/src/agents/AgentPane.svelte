<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import type { AgentDetail, AgentPreferences } from '../api/types.ts';
  import Loaded from '../components/Loaded.svelte';
  import { router } from '../shell/router.svelte.ts';
  import { agentPath, concernsAgents } from './agents.ts';
  import AgentWorkbench from './AgentWorkbench.svelte';

  let { id, preferences, ondeleted }: { id: string; preferences: AgentPreferences; ondeleted: () => Promise<void> } =
    $props();
  const query = live(() => api.getAgent(id), concernsAgents);

  /** A save can change the agent's id. */
  function show(saved: AgentDetail) {
    if (saved.id === id) query.set(saved);
    else router.replace(agentPath(saved.id));
  }

  const leave = () => ondeleted().then(() => router.replace('/agents'));
</script>

<Loaded {query}>
  {#snippet children(agent)}<AgentWorkbench {agent} {preferences} onsaved={show} ondeleted={leave} />{/snippet}
</Loaded>
