<script lang="ts">
  import { api } from '../api/client.ts';
  import type { Policy, PolicyChange, ToolView } from '../api/types.ts';
  import Notice from '../components/Notice.svelte';
  import Select from '../components/Select.svelte';
  import { toastFailure } from '../components/toasts.svelte.ts';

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

  function choose(policy: Policy) {
    const change: PolicyChange = { policy: policy === tool.defaultPolicy ? null : policy };
    api.put(`/tools/${encodeURIComponent(tool.name)}/policy`, change).catch(toastFailure);
  }
</script>

<div class="panel row">
  <label class="grow" for={id}><strong>When an app calls this</strong></label>
  <Select {id} {options} bind:value={() => tool.policy, choose} />
</div>
{#if tool.policy === 'allow' && tool.defaultPolicy === 'ask'}
  <Notice tone="waiting">Any app that may use this server can now do this without asking you.</Notice>
{/if}

<style>
  .panel {
    padding: var(--space-2) var(--space-4);
  }
</style>
