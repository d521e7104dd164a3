<!-- @component A folder's path: typed, or picked where there is a desktop. -->
<script lang="ts">
  import FolderOpen from '@lucide/svelte/icons/folder-open';
  import { desktopInfo, pickFolder } from '../api/desktop.ts';
  import { live } from '../api/live.svelte.ts';
  import Button from '../components/Button.svelte';
  import TextField from '../components/TextField.svelte';
  import { toastFailure } from '../components/toasts.svelte.ts';

  let { label, hint, value = $bindable() }: { label: string; hint: string; value: string } = $props();
  const desktop = live(desktopInfo);

  async function choose() {
    value = (await pickFolder()) ?? value;
  }
</script>

<TextField {label} {hint} required bind:value />
{#if desktop.value?.attached}
  <div><Button icon={FolderOpen} onclick={() => choose().catch(toastFailure)}>Choose…</Button></div>
{/if}
