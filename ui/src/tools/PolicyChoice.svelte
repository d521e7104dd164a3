<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import type { Policy, ToolView } from '../api/types.ts';
  import Notice from '../components/Notice.svelte';
  import SavedSelect from '../components/SavedSelect.svelte';

  const POLICIES: [Policy, string][] = [
    ['allow', 'Run it'],
    ['ask', 'Ask me first'],
    ['deny', 'Refuse it'],
  ];

  let { tool }: { tool: ToolView } = $props();
  const id = $props.id();
  const options = $derived(
    POLICIES.map(([value, label]) => ({ value, label: value === tool.defaultPolicy ? `${label} (default)` : label })),
  );

  const choose = (policy: Policy) =>
    api.setPolicy(tool.name, { policy: policy === tool.defaultPolicy ? null : policy });
</script>

<div class="panel row">
  <label class="grow" for={id}><strong>When an app calls this</strong></label>
  <SavedSelect {id} {options} value={tool.policy} onchoose={choose} />
</div>
{#if tool.policy === 'allow' && tool.defaultPolicy === 'ask'}
  <Notice tone="waiting">Any app that may use this server can now do this without asking you.</Notice>
{/if}

<style>
  .panel {
    padding: var(--space-2) var(--space-4);
  }
</style>
