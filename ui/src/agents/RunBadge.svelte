<script lang="ts">
  import type { RunStatus } from '../api/types.ts';
  import Badge from '../components/Badge.svelte';
  import { RUN_LOOKS } from './runs.ts';

  let { status }: { status: RunStatus } = $props();
  const look = $derived(RUN_LOOKS[status]);
</script>

<Badge tone={look.tone}><look.icon size={12} class={status === 'running' ? 'spin' : ''} />{look.label}</Badge>
