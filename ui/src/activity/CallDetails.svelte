<script lang="ts">
  import Undo2 from '@lucide/svelte/icons/undo-2';
  import { stringifyJson } from '../api/json.ts';
  import CallResult from '../calls/CallResult.svelte';
  import { liveCall } from '../calls/live.ts';
  import Payload from '../calls/Payload.svelte';
  import Button from '../components/Button.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Section from '../components/Section.svelte';
  import Text from '../components/Text.svelte';
  import Change from './Change.svelte';

  let { id, onundo }: { id: string; onundo: () => void } = $props();
  const query = liveCall(() => id);
</script>

<Loaded {query}>
  {#snippet children(call)}
    {#if call.approvalId && call.effect !== 'read'}
      <Section title={call.change ? 'What it changed' : 'What it asked to change'} level={3}>
        {#snippet actions()}
          {#if call.change === 'undoable'}
            <Button icon={Undo2} onclick={onundo}>Undo…</Button>
          {:else if call.change}
            <span class="muted small">{call.change === 'undone' ? 'This was undone.' : 'This cannot be undone.'}</span>
          {/if}
        {/snippet}
        <Change id={call.approvalId} />
      </Section>
    {/if}
    {#if call.rule}<p class="muted">By your rule: <a href="#/settings"><Text text={call.rule.words} /></a></p>{/if}
    <Section title="Arguments" level={3}>
      <Payload text={stringifyJson(call.arguments, 2)} label="Arguments" />
    </Section>
    <Section title="Result" level={3}>
      <CallResult {call} />
      {#if call.told}
        <p class="muted small">At the time, the caller was told <code>{call.told.code}</code>.</p>
      {/if}
    </Section>
    <p class="muted mono"><Text text={[call.server, call.tool, call.id].filter(Boolean).join(' · ')} /></p>
  {/snippet}
</Loaded>
