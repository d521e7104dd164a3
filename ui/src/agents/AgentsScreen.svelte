<script lang="ts">
  import Bot from '@lucide/svelte/icons/bot';
  import Pause from '@lucide/svelte/icons/pause';
  import Play from '@lucide/svelte/icons/play';
  import Plus from '@lucide/svelte/icons/plus';
  import { api } from '../api/endpoints.ts';
  import Button from '../components/Button.svelte';
  import Empty from '../components/Empty.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Screen from '../components/Screen.svelte';
  import Split from '../components/Split.svelte';
  import { toastFailure } from '../components/toasts.svelte.ts';
  import { dollars } from '../format/money.ts';
  import { router } from '../shell/router.svelte.ts';
  import AgentList from './AgentList.svelte';
  import AgentPane from './AgentPane.svelte';
  import { agentPath, liveAgentPreferences, liveAgents } from './agents.ts';
  import { Edits } from './edits.svelte.ts';
  import NewAgentDialog from './NewAgentDialog.svelte';

  const BUDGET_CHECK_MS = 60_000;

  const agents = liveAgents();
  const preferences = liveAgentPreferences();
  const edits = new Edits();
  let creating = $state(false);
  const chosen = $derived(router.item && decodeURIComponent(router.item));

  const pauseAll = (paused: boolean) => api.changeAgentSettings({ paused }).catch(toastFailure);

  // No event announces midnight's new budget.
  $effect(() => {
    if (!agents.value?.some((agent) => agent.isOutOfBudget)) return;
    const timer = setInterval(() => void Promise.all([agents.refresh(), preferences.refresh()]), BUDGET_CHECK_MS);
    return () => clearInterval(timer);
  });

  $effect(() => {
    const first = agents.value && (agents.value[0]?.id ?? edits.ids[0]);
    if (first && router.screen === 'agents' && !router.item) router.replace(agentPath(first));
  });
</script>

{#snippet create()}
  <Button variant={agents.value?.length ? 'default' : 'primary'} icon={Plus} onclick={() => (creating = true)}>
    New agent
  </Button>
{/snippet}

<Screen title="Agents" layout="fill">
  {#snippet actions()}
    {#if preferences.value && agents.value?.length}
      {const { paused, spentTodayUsd, dailyBudgetUsd } = $derived(preferences.value)}
      <span class={['small', agents.value.some((agent) => agent.isOutOfBudget) ? 'spent' : 'muted']}>
        {dollars(spentTodayUsd)} of {dollars(dailyBudgetUsd)} spent today
      </span>
      <Button icon={paused ? Play : Pause} onclick={() => pauseAll(!paused)}>
        {paused ? 'Resume all' : 'Pause all'}
      </Button>
      {@render create()}
    {/if}
  {/snippet}
  <Loaded query={agents}>
    {#snippet children(all)}
      {#if all.length || edits.ids.length}
        <Split narrow>
          {#snippet list()}<AgentList agents={all} edited={edits.ids} {chosen} />{/snippet}
          {#if chosen && preferences.value && edits.kept.value}
            {#key chosen}
              <AgentPane
                id={chosen}
                preferences={preferences.value}
                {edits}
                isOutOfBudget={all.some(({ id, isOutOfBudget }) => id === chosen && isOutOfBudget)}
                ondeleted={agents.refresh}
              />
            {/key}
          {:else}
            <Loaded query={edits.kept}><span></span></Loaded>
          {/if}
        </Split>
      {:else}
        <Empty icon={Bot} title="No agents yet">
          An agent is a prompt and a few tools, which a model carries out on a schedule. Whatever needs your approval
          still waits for you.
          {#snippet actions()}{@render create()}{/snippet}
        </Empty>
      {/if}
    {/snippet}
  </Loaded>
</Screen>
{#if creating}<NewAgentDialog onclose={() => (creating = false)} />{/if}

<style>
  .spent {
    color: var(--waiting);
    font-weight: 500;
  }
</style>
