<script lang="ts">
  import Download from '@lucide/svelte/icons/download';
  import File from '@lucide/svelte/icons/file';
  import { api } from '../api/client.ts';
  import { saveFile } from '../api/desktop.ts';
  import type { Export } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import Text from '../components/Text.svelte';
  import { toastFailure } from '../components/toasts.svelte.ts';
  import { fileSize } from '../format/words.ts';

  let { file }: { file: Export } = $props();
  const content = $derived(`/exports/${file.id}/content`);

  /** The picture needs the page's token, so it cannot be a plain address. */
  function load(image: HTMLImageElement) {
    api.blob(content).then((blob) => (image.src = URL.createObjectURL(blob)), toastFailure);
    return () => URL.revokeObjectURL(image.src);
  }
</script>

<div class="file row">
  <File size={16} class="muted" />
  <span class="grow"><Text text={file.name} /> <span class="muted small">{fileSize(file.size)}</span></span>
  <Button icon={Download} onclick={() => saveFile(content, file.name).catch(toastFailure)}>Save</Button>
</div>
<!-- Not SVG: opened in a tab of its own, it would run as this page. -->
{#if /^image\/(png|jpeg|gif|webp)$/.test(file.mediaType)}<img class="picture" alt={file.name} {@attach load} />{/if}

<style>
  .file {
    padding: var(--space-1) var(--space-1) var(--space-1) var(--space-3);
    border: 1px solid var(--line);
    border-radius: var(--radius);
    background: var(--surface);
  }
</style>
