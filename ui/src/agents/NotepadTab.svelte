<!-- @component The text that an agent keeps from one run to the next, for the owner to read and correct. -->
<script lang="ts" module>
  import { SvelteMap } from 'svelte/reactivity';
  import type { NotepadEdit } from '../api/types.ts';

  /** Unsaved edits by the agent's id, so that a look at another tab loses none. */
  const edits = new SvelteMap<string, NotepadEdit>();
</script>

<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import { Task } from '../api/task.svelte.ts';
  import type { AgentDetail, NotepadView } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import Time from '../components/Time.svelte';
  import { concernsAgents } from './agents.ts';
  import { NOTEPAD_TOOL } from './notepad.ts';

  let { agent }: { agent: AgentDetail } = $props();
  const query = live(() => api.getNotepad(agent.id), concernsAgents);
  const task = new Task();
  const edit = $derived(edits.get(agent.id));
  const length = $derived(Array.from((edit ?? query.value)?.text.trim() ?? '').length);

  const change = (work: () => Promise<NotepadView>) =>
    task.run(async () => {
      query.set(await work());
      edits.delete(agent.id);
    });

  function cancel() {
    edits.delete(agent.id);
    task.error = undefined;
  }
</script>

<Loaded {query}>
  {#snippet children({ text, isOutsideText, writtenAt, chainId, previous, mostCharacters })}
    {const isOvertaken = $derived(!!edit && edit.basedOn !== text)}
    <section class="stack scrolls" aria-label="Notepad">
      <p class="muted">
        Each run is given this text.
        {#if agent.tools.includes(NOTEPAD_TOOL)}
          The agent can rewrite it, and what it writes is kept if its run succeeds.
        {:else}
          To let the agent write here too, add <code>{NOTEPAD_TOOL}</code> to its tools.
        {/if}
      </p>
      {#if isOvertaken}
        <Notice tone="waiting" title="The notepad has changed since you began this edit. It now says:">
          <Text {text} multiline />
        </Notice>
      {:else if task.error}
        <Notice tone="danger"><Text text={task.error} /></Notice>
      {:else if isOutsideText && !edit}
        <Notice tone="waiting" title="This was written after text from outside">
          Whoever wrote that text may be behind it, so runs ask before they contact anyone or do damage.
          {#snippet actions()}
            <Button onclick={() => change(() => api.editNotepad(agent.id, { text, basedOn: text, isChecked: true }))}>
              I have checked it
            </Button>
          {/snippet}
        </Notice>
      {/if}

      {#if edit}
        <textarea
          class="control sheet"
          aria-label="Text of the notepad"
          aria-invalid={length > mostCharacters}
          {@attach (field) => field.focus()}
          bind:value={() => edit?.text ?? '', (typed) => edit && edits.set(agent.id, { ...edit, text: typed })}
        ></textarea>
      {:else}
        <div class="panel sheet" data-testid="notepad">
          {#if text}<Text {text} multiline />{:else}<span class="muted">Nothing is noted yet.</span>{/if}
        </div>
      {/if}

      <div class="row">
        <p class="grow muted small">
          <span class={{ over: length > mostCharacters }}>
            {length.toLocaleString('en')} of {mostCharacters.toLocaleString('en')} characters
          </span>
          {#if writtenAt && !edit}
            · Changed by {#if chainId}<a href="#/activity/{chainId}">a run</a>{:else}you{/if}
            <Time at={writtenAt} />
          {/if}
        </p>
        {#if edit}
          {const typed = $derived(edit.text)}
          <Button variant="ghost" onclick={cancel}>Cancel</Button>
          <Button
            busy={task.busy}
            disabled={length > mostCharacters}
            onclick={() => change(() => api.editNotepad(agent.id, { text: typed, basedOn: text }))}
          >
            {isOvertaken ? 'Overwrite the notepad' : 'Save the notepad'}
          </Button>
        {:else}
          {#if previous}
            <Button variant="ghost" onclick={() => change(() => api.revertNotepad(agent.id, { basedOn: text }))}>
              Put back the previous text
            </Button>
          {/if}
          <Button onclick={() => edits.set(agent.id, { text, basedOn: text })}>Edit the notepad</Button>
        {/if}
      </div>
    </section>
  {/snippet}
</Loaded>

<style>
  section {
    flex: 1;
  }
  .sheet {
    flex: 1 0 auto;
    height: auto;
    min-height: 120px;
    padding: var(--space-3);
    border-radius: var(--radius);
    outline-offset: -2px;
    resize: none;
  }
  .over {
    color: var(--danger);
  }
</style>
