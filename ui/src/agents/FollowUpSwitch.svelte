<!-- @component Whether an agent gets a run after the owner's decision, and what such a run is waiting for. -->
<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import type { AgentDetail } from '../api/types.ts';
  import Switch from '../components/Switch.svelte';
  import { toastFailure } from '../components/toasts.svelte.ts';
  import { count } from '../format/words.ts';
  import { concernsAgents } from './agents.ts';

  /** The switch changes the saved file, which would then conflict with an unsaved edit. */
  let { agent, hasUnsavedEdit }: { agent: AgentDetail; hasUnsavedEdit: boolean } = $props();
  const query = live(
    () => api.getFollowUp(agent.id),
    (event) => event.type === 'approval' || concernsAgents(event),
  );
  const LABEL = 'Follow up after my decisions';
</script>

{#if query.value}
  {const { on, waiting, starts } = $derived(query.value)}
  <div class="row" data-testid="follow-up">
    <Switch
      label={LABEL}
      {on}
      disabled={hasUnsavedEdit || agent.state === 'broken'}
      onchange={(on) => api.switchFollowUp(agent.id, { on }).catch(toastFailure)}
    />
    <div class="grow">
      <strong>{LABEL}</strong>
      <p class="muted small">
        {#if starts}
          A follow-up is owed for {count(waiting, 'outcome')}. It starts {starts}.
        {:else if hasUnsavedEdit}
          Save your edit before you change this.
        {:else if on}
          Once you have decided its requests, it gets one more run to finish the job.
        {:else}
          It learns of your decisions at its next run.
        {/if}
      </p>
    </div>
  </div>
{/if}
