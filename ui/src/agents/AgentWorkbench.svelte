<!-- @component One agent: its switch and buttons, above its editor, its runs or its history. -->
<script lang="ts">
  import FlaskConical from '@lucide/svelte/icons/flask-conical';
  import Pencil from '@lucide/svelte/icons/pencil';
  import Play from '@lucide/svelte/icons/play';
  import Trash from '@lucide/svelte/icons/trash';
  import { onMount, untrack } from 'svelte';
  import { api } from '../api/endpoints.ts';
  import { Task } from '../api/task.svelte.ts';
  import type { AgentDetail, AgentPreferences } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import FormDialog from '../components/FormDialog.svelte';
  import Notice from '../components/Notice.svelte';
  import Switch from '../components/Switch.svelte';
  import Tabs from '../components/Tabs.svelte';
  import Text from '../components/Text.svelte';
  import { toast } from '../components/toasts.svelte.ts';
  import { router } from '../shell/router.svelte.ts';
  import AgentNotice from './AgentNotice.svelte';
  import { agentPath, rehearse, runNow } from './agents.ts';
  import { Draft } from './draft.svelte.ts';
  import EditorTab from './EditorTab.svelte';
  import type { Edits } from './edits.svelte.ts';
  import HistoryTab from './HistoryTab.svelte';
  import NotepadTab from './NotepadTab.svelte';
  import RehearsalView from './RehearsalView.svelte';
  import RenameDialog from './RenameDialog.svelte';
  import RunsTab from './RunsTab.svelte';

  interface Props {
    agent: AgentDetail;
    preferences: AgentPreferences;
    edits: Edits;
    onsaved: (saved: AgentDetail) => void;
    ondeleted: () => Promise<void>;
  }

  let { agent, preferences, edits, onsaved, ondeleted }: Props = $props();
  const draft = untrack(() => new Draft(() => agent, edits, preferences.folder));
  const task = new Task();
  let deleting = $state(false);
  let renaming = $state(false);

  /** Without a file, there is only the editor. */
  const part = $derived(agent.isRemoved ? undefined : router.part);
  const path = $derived(agentPath(agent.id));
  const rehearsalId = $derived(part?.startsWith('run_') ? part : undefined);
  const TABS = { '': 'Editor', runs: 'Runs', notepad: 'Notepad', history: 'History' };
  const tab = $derived(rehearsalId ? 'runs' : (Object.keys(TABS).find((name) => name === part) ?? ''));
  const tabs = $derived(
    Object.entries(TABS).map(([name, label]) => {
      return { label, href: `#${path}/${name}`, current: name === tab };
    }),
  );

  onMount(() => draft.recover());
  $effect(() => {
    if (draft.redundant) untrack(() => draft.discard());
  });

  /** What a refusal can be about. Once any of it changes, the refusal may no longer be true. */
  const circumstances = $derived(
    JSON.stringify([
      [draft.text, agent.version, agent.state, agent.isRemoved, agent.isOutOfBudget, part],
      [agent.lastRun?.id, agent.lastRun?.status, agent.rehearsing, preferences.paused, preferences.hasModel],
    ]),
  );
  $effect(() => {
    if (circumstances) task.error = undefined;
  });

  const save = (overwrite = false) => task.run(() => draft.save(onsaved, { overwrite }));

  /** Of what is on the screen, which it does not save. */
  const tryOut = (against?: string) =>
    task.run(() => rehearse(agent.id, { text: draft.unsaved ? draft.text : undefined, against }));

  /** What is on the screen is what runs. */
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

  /** The switch is about the saved file. An edit stays an edit. */
  const flip = (on: boolean) =>
    task.run(async () => {
      await api.switchAgent(agent.id, { on });
      onsaved(await api.getAgent(agent.id));
      if (on && draft.unsaved) toast('Switched on, with its saved text. Your edit is still unsaved.');
    });

  async function discard() {
    draft.discard();
    if (agent.isRemoved) await ondeleted();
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
    {#if !agent.isRemoved}
      <Switch label="Switch on {agent.id}" on={agent.isSwitchedOn} onchange={flip} />
      <span class="grow"></span>
      <Button variant="ghost" icon={Pencil} aria-label="Rename {agent.id}" onclick={() => (renaming = true)} />
      <Button variant="ghost" icon={Trash} aria-label="Delete {agent.id}" onclick={() => (deleting = true)} />
      {#if agent.lastRun?.status === 'running'}
        <Button href="#/activity/{agent.lastRun.chainId}">Watch it run</Button>
      {:else if agent.rehearsing}
        <Button href="#{path}/{agent.rehearsing}">Watch it rehearse</Button>
      {:else}
        <Button icon={FlaskConical} onclick={() => tryOut()}>Rehearse</Button>
        <Button variant="primary" icon={Play} onclick={() => afterSaving(runNow)}>
          {draft.unsaved ? 'Save and run' : 'Run now'}
        </Button>
      {/if}
    {/if}
  </div>
  <div class="row">
    <div class="grow">
      {#if !agent.isRemoved}<Tabs label="Parts of the agent" {tabs} />{/if}
    </div>
    {#if draft.unsaved}
      <Button variant="ghost" onclick={discard}>Discard</Button>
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
  {:else if agent.isRemoved}
    <Notice tone="waiting" title="Its file is no longer in the agents folder">
      Your edit is kept. Save writes the file again, and Discard lets the agent go.
    </Notice>
  {:else}
    <AgentNotice {agent} {preferences} />
  {/if}

  {#if rehearsalId}
    {#key rehearsalId}<RehearsalView id={rehearsalId} />{/key}
  {:else if tab === 'runs'}
    <RunsTab id={agent.id} onrehearse={tryOut} />
  {:else if tab === 'notepad'}
    <NotepadTab {agent} />
  {:else if tab === 'history'}
    <HistoryTab {agent} {onsaved} />
  {:else}
    <EditorTab {agent} {draft} onsave={save} />
  {/if}
</section>

{#if renaming}<RenameDialog id={agent.id} {onsaved} onclose={() => (renaming = false)} />{/if}
{#if deleting}
  <FormDialog
    title="Delete {agent.id}?"
    action="Delete"
    destructive
    onsubmit={remove}
    onclose={() => (deleting = false)}
  >
    Its file and its notepad are deleted, its runs are stopped, and its requests that wait for you are withdrawn. The
    text stays in git's history.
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
