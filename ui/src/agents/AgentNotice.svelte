<!-- @component What keeps an agent from running, if anything does. -->
<script lang="ts">
  import type { AgentDetail, AgentPreferences } from '../api/types.ts';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import { dollars } from '../format/money.ts';

  let { agent, preferences }: { agent: AgentDetail; preferences: AgentPreferences } = $props();
</script>

{#if preferences.paused}
  <Notice tone="waiting">All agents are paused.</Notice>
{:else if agent.state === 'paused'}
  <Notice tone="waiting" title="Paused until you switch it on"><Text text={agent.reason ?? ''} /></Notice>
{:else if !preferences.hasModel}
  <Notice>Agents need a model to run. <a href="#/connections">Add one under Connections.</a></Notice>
{:else if agent.isOutOfBudget}
  <Notice tone="waiting" title="The daily budget of {dollars(preferences.dailyBudgetUsd)} is spent">
    This agent does not run until midnight. <a href="#/settings">Raise the budget in Settings.</a>
  </Notice>
{:else if agent.newsProblem}
  <Notice tone="waiting"><Text text={agent.newsProblem} /></Notice>
{/if}
