<!-- @component A folder's path: typed, or picked where there is a desktop. -->
<script lang="ts">
  import FolderOpen from '@lucide/svelte/icons/folder-open';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import Button from '../components/Button.svelte';
  import TextField from '../components/TextField.svelte';
  import { toastFailure } from '../components/toasts.svelte.ts';

  let {
    label,
    hint,
    value = $bindable(),
    onpick,
  }: { label: string; hint: string; value: string; onpick?: () => unknown } = $props();
  const desktop = live(api.getDesktop);

  async function choose() {
    const picked = await api.pickFolder();
    if (picked === null) return;
    value = picked;
    onpick?.();
  }
</script>

<TextField {label} {hint} required bind:value />
{#if desktop.value?.attached}
  <div><Button icon={FolderOpen} onclick={() => choose().catch(toastFailure)}>Choose…</Button></div>
{/if}
