<!-- @component Explains why no run appears, on the screens that show runs. -->
<script lang="ts">
  import CirclePause from '@lucide/svelte/icons/circle-pause';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import Button from '../components/Button.svelte';
  import Notice from '../components/Notice.svelte';
  import { toastFailure } from '../components/toasts.svelte.ts';

  const preferences = live(api.getAgentSettings, ['settings']);
</script>

{#if preferences.value?.paused}
  <Notice tone="waiting" icon={CirclePause}>
    <strong>All agents are paused.</strong> None runs until you resume them.
    {#snippet actions()}
      <Button onclick={() => api.changeAgentSettings({ paused: false }).catch(toastFailure)}>Resume all</Button>
    {/snippet}
  </Notice>
{/if}
