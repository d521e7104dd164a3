<script lang="ts">
  import Screen from '../components/Screen.svelte';
  import Tabs from '../components/Tabs.svelte';
  import { router } from '../shell/router.svelte.ts';
  import Changes from './Changes.svelte';
  import Usage from './Usage.svelte';

  const traces = $derived(router.item === 'changes');
  const tabs = $derived([
    { label: 'Last 30 days', href: '#/overview', current: !traces },
    { label: 'Who changed this?', href: '#/overview/changes', current: traces },
  ]);
</script>

<Screen title="Overview">
  {#snippet toolbar()}<Tabs label="Parts of the overview" {tabs} />{/snippet}
  {#if traces}<Changes />{:else}<Usage />{/if}
</Screen>
