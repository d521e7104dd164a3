<!-- @component The editor, with what Salver makes of its text as it is typed. -->
<script lang="ts">
  import CalendarClock from '@lucide/svelte/icons/calendar-clock';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import type { AgentDetail } from '../api/types.ts';
  import Badge from '../components/Badge.svelte';
  import Text from '../components/Text.svelte';
  import Time from '../components/Time.svelte';
  import { weekdayTime } from '../format/time.ts';
  import { getHost } from '../shell/host.ts';
  import { startInWords } from './agents.ts';
  import type { Draft } from './draft.svelte.ts';
  import type { Editor } from './editor.ts';
  import FollowUpSwitch from './FollowUpSwitch.svelte';
  import ModelPicker from './ModelPicker.svelte';

  const TYPING_PAUSE_MS = 250;
  const SEVERITIES = {
    error: { label: 'Error', tone: 'danger' },
    warning: { label: 'Warning', tone: 'waiting' },
    hint: { label: 'Hint', tone: 'neutral' },
  } as const;

  let { agent, draft, onsave }: { agent: AgentDetail; draft: Draft; onsave: () => void } = $props();
  const host = getHost();
  let editor = $state.raw<Editor>();

  /** The unsaved text, once typing pauses. */
  let settled = $state<string>();
  $effect(() => {
    const text = draft.unsaved ? draft.text : undefined;
    const timer = setTimeout(() => (settled = text), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  });
  const id = $derived(agent.id);
  const checked = live(
    async () => (settled === undefined ? null : api.checkAgentEdit(id, { text: settled })),
    ['settings'],
  );
  const report = $derived((draft.unsaved && checked.value) || agent);

  function mount(parent: HTMLElement) {
    const tools = () => host.servers.value?.flatMap((server) => server.tools) ?? [];
    // It is most of the page's weight, and no other screen needs it.
    const opened = import('./editor.ts').then(({ Editor }) => {
      const readOnly = agent.text === null;
      return (editor = new Editor(parent, draft.text, {
        tools,
        topics: agent.topics,
        readOnly,
        onsave,
        onchange: (text) => (draft.text = text),
      }));
    });
    return () => void opened.then((each) => each.destroy());
  }

  $effect(() => editor?.show(draft.text));
  $effect(() => editor?.mark(report.findings));
</script>

<div class="panel editor" {@attach mount}></div>
{#if report.findings.length}
  <ul class="findings" aria-label="Findings">
    {#each report.findings as { line, severity, message }, index (index)}
      <li>
        <button onclick={() => editor?.goTo(line)}>
          <Badge tone={SEVERITIES[severity].tone}>{SEVERITIES[severity].label}, line {line}</Badge>
          <Text text={message} />
        </button>
      </li>
    {/each}
  </ul>
{/if}
<ModelPicker {draft} />
{#if report.timetable || report.waitsFor}
  <div class="timetable" data-testid="timetable">
    <CalendarClock size={16} class="muted" />
    <div class="grow">
      <strong><Text text={startInWords(report)} /></strong>
      {#if report.waitsFor}
        <p class="muted small">
          It costs nothing while nothing is new.
          {#if report.timetable && agent.lastIdleAt}Last skipped <Time at={agent.lastIdleAt} />.{/if}
        </p>
      {/if}
      <ol class="muted small" aria-label="Next times" hidden={!report.timetable}>
        {#each report.timetable?.next ?? [] as at (at)}<li>{weekdayTime(at)}</li>{/each}
      </ol>
    </div>
  </div>
{/if}
<FollowUpSwitch {agent} hasUnsavedEdit={draft.unsaved} />

<style>
  .editor {
    flex: 1;
    min-height: 120px;
    border-radius: var(--radius);
    overflow: hidden;
  }
  .editor:focus-within {
    border-color: var(--accent-text);
  }
  .findings {
    flex: none;
    max-height: 22%;
    overflow-y: auto;
  }
  button,
  .timetable {
    display: flex;
    align-items: flex-start;
    gap: var(--space-2);
  }
  button {
    width: 100%;
    padding: 2px 0;
    outline-offset: -2px;
  }
  .timetable > :global(svg) {
    margin-top: 2px;
  }
  ol {
    display: flex;
    flex-wrap: wrap;
    column-gap: var(--space-4);
  }
</style>
