<script lang="ts">
  import type { EffectState, RunStatus } from '../api/types.ts';
  import Badge from '../components/Badge.svelte';
  import { rehearsalLook, RUN_LOOKS } from './runs.ts';

  /** `effects` are given for a rehearsal, whose success says little until they are decided. */
  let { status, effects }: { status: RunStatus; effects?: EffectState[] } = $props();
  const look = $derived(effects && status === 'succeeded' ? rehearsalLook(effects) : RUN_LOOKS[status]);
</script>

<Badge tone={look.tone}><look.icon size={12} class={status === 'running' ? 'spin' : ''} />{look.label}</Badge>
