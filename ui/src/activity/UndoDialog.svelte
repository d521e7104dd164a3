<!-- @component Shows what taking back a call or a chain would do, and then does it. -->
<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import { Task } from '../api/task.svelte.ts';
  import type { Undoing, UndoReport, UndoStepState } from '../api/types.ts';
  import PreviewView from '../calls/PreviewView.svelte';
  import Badge from '../components/Badge.svelte';
  import Button from '../components/Button.svelte';
  import Dialog from '../components/Dialog.svelte';
  import Disclosure from '../components/Disclosure.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import { toast } from '../components/toasts.svelte.ts';
  import type { Tone } from '../components/types.ts';
  import { count } from '../format/words.ts';

  const STATES: Record<UndoStepState, [string, Tone]> = {
    ready: ['Can be undone', 'accent'],
    conflict: ['Conflict: it stays', 'waiting'],
    undone: ['Undone', 'success'],
    alreadyUndone: ['Already undone', 'neutral'],
    irreversible: ['Cannot be undone', 'neutral'],
    notPreviewed: ['Stays', 'waiting'],
    failed: ['Failed', 'danger'],
  };

  let { id, onclose }: { id: string; onclose: () => void } = $props();
  const check = live(() => api.checkUndo(id));
  const task = new Task();
  let attempt = $state.raw<UndoReport>();

  const steps = $derived((attempt ?? check.value)?.steps ?? []);
  const tally = (wanted: UndoStepState) => steps.filter(({ state }) => state === wanted).length;
  const remaining = $derived(tally('ready') + tally('failed'));
  const conflicts = $derived(tally('conflict'));
  const needsAnotherLook = $derived(conflicts > 0 || (tally('notPreviewed') > 0 && !remaining));

  async function undo() {
    const previewed = steps.filter(({ state }) => state === 'ready' || state === 'failed').map(({ callId }) => callId);
    const skipped = conflicts;
    attempt = await api.undo(id, { previewed, skipConflicts: skipped > 0 } satisfies Undoing);
    if (remaining || tally('notPreviewed') || conflicts > skipped) return;
    toast(
      `Undid ${count(tally('undone'), 'change')}.${conflicts ? ` ${count(conflicts, 'change stays', 'changes stay')}.` : ''}`,
    );
    onclose();
  }

  async function checkAgain() {
    await check.refresh();
    attempt = undefined;
  }
</script>

<Dialog title="Undo" width={620} {onclose}>
  <Loaded query={check}>
    {#if tally('failed')}
      <Notice tone="danger" title="The undo stopped partway">
        What was undone stays undone. Mend the cause below, then resume.
      </Notice>
    {:else if conflicts}
      <Notice tone="waiting" title="Undoing {count(conflicts, 'change')} would lose newer work">
        {#if remaining}You can undo the rest, and leave {conflicts > 1 ? 'those' : 'that'}.{/if}
        To settle a conflict, take back the newer edit and check again, or reverse the change by hand.
      </Notice>
    {:else if tally('notPreviewed')}
      <Notice tone="waiting" title="Undid {count(tally('undone'), 'change')}">
        {count(tally('notPreviewed'), 'change was', 'changes were')} made after the preview. Check again to take that back
        too.
      </Notice>
    {:else if !remaining}
      <p>There is nothing here that can be undone.</p>
    {:else if tally('irreversible')}
      <Notice tone="waiting">{count(tally('irreversible'), 'change')} cannot be undone, and will stay.</Notice>
    {/if}
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (the keyboard must be able to scroll it) -->
    <ol class="stack" aria-label="Changes, newest first" tabindex="0" hidden={!steps.length}>
      {#each steps as { title, state, message, preview, original }, index (index)}
        {const [label, tone] = $derived(STATES[state])}
        <li class="stack">
          <p class="row"><strong class="grow"><Text text={title} /></strong><Badge {tone}>{label}</Badge></p>
          {#if message}<p><Text text={message} multiline /></p>{/if}
          {#if preview && state !== 'undone'}
            <p class="muted"><Text text={preview.title} /> · <Text text={preview.subject} /></p>
            <PreviewView blocks={preview.blocks} />
          {/if}
          {#if original}
            <Disclosure label="What the call changed"><PreviewView blocks={original.blocks} /></Disclosure>
          {/if}
        </li>
      {/each}
    </ol>
  </Loaded>
  {#if task.error}<Notice tone="danger"><Text text={task.error} /></Notice>{/if}
  {#snippet actions()}
    <Button onclick={onclose}>Close</Button>
    {#if needsAnotherLook}
      <Button busy={task.busy} onclick={() => task.run(checkAgain)}>Check again</Button>
    {/if}
    {#if remaining}
      <Button variant="primary" busy={task.busy} onclick={() => task.run(undo)}>
        {tally('failed')
          ? 'Resume'
          : conflicts
            ? `Undo the other ${remaining > 1 ? `${remaining} changes` : 'change'}`
            : `Undo ${count(remaining, 'change')}`}
      </Button>
    {/if}
  {/snippet}
</Dialog>

<style>
  ol {
    flex: none;
    outline-offset: 4px;
  }
  li {
    gap: var(--space-1);
  }
  li + li {
    padding-top: var(--space-3);
    border-top: 1px solid var(--line);
  }
</style>
