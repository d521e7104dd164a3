<!-- @component One agent: its switch and buttons, above its editor, its runs or its history. -->
<script lang="ts">
  import FlaskConical from '@lucide/svelte/icons/flask-conical';
  import Play from '@lucide/svelte/icons/play';
  import Trash from '@lucide/svelte/icons/trash';
  import { untrack } from 'svelte';
  import { api } from '../api/endpoints.ts';
  import { Task } from '../api/task.svelte.ts';
  import type { AgentDetail, AgentPreferences } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import FormDialog from '../components/FormDialog.svelte';
  import Notice from '../components/Notice.svelte';
  import Switch from '../components/Switch.svelte';
  import Tabs from '../components/Tabs.svelte';
  import Text from '../components/Text.svelte';
  import { router } from '../shell/router.svelte.ts';
  import { agentPath, rehearse, runNow } from './agents.ts';
  import { Draft } from './draft.svelte.ts';
  import EditorTab from './EditorTab.svelte';
  import HistoryTab from './HistoryTab.svelte';
  import RehearsalView from './RehearsalView.svelte';
  import RunsTab from './RunsTab.svelte';

  interface Props {
    agent: AgentDetail;
    preferences: AgentPreferences;
    onsaved: (saved: AgentDetail) => void;
    ondeleted: () => Promise<void>;
  }

  let { agent, preferences, onsaved, ondeleted }: Props = $props();
  const draft = untrack(() => new Draft(() => agent, preferences.folder));
  const task = new Task();
  let deleting = $state(false);

  const path = $derived(agentPath(agent.id));
  const rehearsalId = $derived(router.part?.startsWith('run_') ? router.part : undefined);
  const tab = $derived(router.part === 'history' ? 'history' : rehearsalId || router.part === 'runs' ? 'runs' : '');
  const tabs = $derived(
    Object.entries({ '': 'Editor', runs: 'Runs', history: 'History' }).map(([part, label]) => {
      return { label, href: `#${path}/${part}`, current: part === tab };
    }),
  );

  const save = (overwrite = false) => task.run(() => draft.save(onsaved, { overwrite }));

  /** Of what is on the screen, which it does not save. */
  const tryOut = (against?: string) =>
    task.run(() => rehearse(agent.id, { text: draft.unsaved ? draft.text : undefined, against }));

  /** What is on the screen is what runs, and what is switched on. */
  function afterSaving(work: (id: string) => Promise<unknown>) {
    return task.run(async () => {
      let { id } = agent;
      await draft.save((saved) => {
        ({ id } = saved);
        onsaved(saved);
      });
      await work(id);
    });
  }

  async function remove() {
    await api.deleteAgent(agent.id);
    draft.discard();
    await ondeleted();
  }
</script>

<section class="stack bench" aria-label="Details">
  <div class="row">
    <h2 class="truncate"><Text text={agent.id} /></h2>
    <Switch
      label="Switch on {agent.id}"
      on={agent.state === 'on'}
      disabled={agent.state === 'broken'}
      onchange={(on) => afterSaving((id) => api.switchAgent(id, { on }))}
    />
    <span class="grow"></span>
    <Button variant="ghost" icon={Trash} aria-label="Delete {agent.id}" onclick={() => (deleting = true)} />
    {#if agent.lastRun?.status === 'running'}
      <Button href="#/activity/{agent.lastRun.chainId}">Watch it run</Button>
    {:else}
      <Button icon={FlaskConical} onclick={() => tryOut()}>Rehearse</Button>
      <Button variant="primary" icon={Play} onclick={() => afterSaving(runNow)}>
        {draft.unsaved ? 'Save and run' : 'Run now'}
      </Button>
    {/if}
  </div>
  <div class="row">
    <div class="grow"><Tabs label="Parts of the agent" {tabs} /></div>
    {#if draft.unsaved}
      <Button variant="ghost" onclick={() => draft.discard()}>Discard</Button>
      <Button busy={task.busy} onclick={() => save()}>Save</Button>
    {/if}
  </div>

  {#if draft.overtaken && !task.busy}
    <Notice tone="waiting" title="The file has changed since you began this edit">
      Your text is not saved. History shows the other change, and keeps it if you overwrite.
      {#snippet actions()}<Button onclick={() => save(true)}>Overwrite</Button>{/snippet}
    </Notice>
  {:else if task.error}
    <Notice tone="danger"><Text text={task.error} /></Notice>
  {:else if preferences.paused}
    <Notice tone="waiting">All agents are paused.</Notice>
  {:else if agent.state === 'paused'}
    <Notice tone="waiting" title="Paused until you switch it on"><Text text={agent.reason ?? ''} /></Notice>
  {:else if !preferences.hasModel}
    <Notice>Agents need a model to run. <a href="#/connections">Add one under Connections.</a></Notice>
  {:else if agent.newsProblem}
    <Notice tone="waiting"><Text text={agent.newsProblem} /></Notice>
  {/if}

  {#if rehearsalId}
    {#key rehearsalId}<RehearsalView id={rehearsalId} />{/key}
  {:else if tab === 'runs'}
    <RunsTab id={agent.id} onrehearse={tryOut} />
  {:else if tab === 'history'}
    <HistoryTab {agent} {onsaved} />
  {:else}
    <EditorTab {agent} {draft} onsave={save} />
  {/if}
</section>

{#if deleting}
  <FormDialog
    title="Delete {agent.id}?"
    action="Delete"
    destructive
    onsubmit={remove}
    onclose={() => (deleting = false)}
  >
    Its file is deleted, its runs are stopped, and its requests that wait for you are withdrawn. The text stays in git's
    history.
  </FormDialog>
{/if}

<style>
  .bench {
    flex: 1;
    min-height: 0;
    padding: var(--space-4);
  }
  h2 {
    font-size: var(--size-title);
    line-height: 28px;
  }
</style>
