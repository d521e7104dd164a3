<!-- @component The part of Settings that is about agents. -->
<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import type { AgentPreferencesChange } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import FormDialog from '../components/FormDialog.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Rows from '../components/Rows.svelte';
  import Section from '../components/Section.svelte';
  import SavedSelect from '../components/SavedSelect.svelte';
  import TextField from '../components/TextField.svelte';
  import { toastFailure } from '../components/toasts.svelte.ts';
  import { dollars } from '../format/money.ts';
  import Setting from '../settings/Setting.svelte';
  import { liveAgentPreferences } from './agents.ts';

  const query = liveAgentPreferences();
  const desktop = live(api.getDesktop);
  let moving = $state<{ folder: string }>();

  const change = (wanted: AgentPreferencesChange) => api.changeAgentSettings(wanted);

  async function choose() {
    const folder = await api.pickFolder();
    if (folder) moving = { folder };
  }
</script>

{#snippet amount(label: string, hint: string, key: 'dailyBudgetUsd' | 'maxCostUsd', usual: number[], current: number)}
  {const values = $derived([...new Set([...usual, current])].sort((a, b) => a - b))}
  <Setting {label} {hint}>
    <SavedSelect
      aria-label={label}
      options={values.map((value) => ({ value, label: dollars(String(value)) }))}
      value={current}
      onchoose={(value) => change({ [key]: value })}
    />
  </Setting>
{/snippet}

<Section title="Agents">
  <Loaded {query}>
    {#snippet children({ folder, dailyBudgetUsd, maxCostUsd })}
      <Rows label="Agents">
        {@render amount(
          'Daily budget',
          'For all agents together. Then they wait for midnight.',
          'dailyBudgetUsd',
          [1, 2, 5, 10, 25, 50, 100],
          Number(dailyBudgetUsd),
        )}
        {@render amount(
          'One run may cost',
          'An agent’s own max_cost_usd comes first.',
          'maxCostUsd',
          [0.1, 0.25, 0.5, 1, 2, 5, 10],
          Number(maxCostUsd),
        )}
        <Setting label="Agents folder" hint={folder}>
          <Button aria-label="Change the agents folder" onclick={() => (moving = { folder })}>Change…</Button>
        </Setting>
      </Rows>
    {/snippet}
  </Loaded>
</Section>

{#if moving}
  <FormDialog
    title="Agents folder"
    action="Save"
    onsubmit={() => change({ ...moving })}
    onclose={() => (moving = undefined)}
  >
    <TextField
      label="Folder"
      hint="It can be inside a vault, such as ~/Notes/Agents. No AI app can write there. No file is moved. Leave it empty for the usual folder."
      bind:value={moving.folder}
    />
    {#if desktop.value?.attached}<p><Button onclick={() => choose().catch(toastFailure)}>Choose…</Button></p>{/if}
  </FormDialog>
{/if}
