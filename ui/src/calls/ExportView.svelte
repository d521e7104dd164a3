<script lang="ts">
  import Download from '@lucide/svelte/icons/download';
  import File from '@lucide/svelte/icons/file';
  import { messageOf } from '../api/client.ts';
  import { api } from '../api/endpoints.ts';
  import { saveFile } from '../api/save-file.ts';
  import type { Enclosure } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import Text from '../components/Text.svelte';
  import { toastFailure } from '../components/toasts.svelte.ts';
  import { fileSize } from '../format/words.ts';
  import LongText from './LongText.svelte';

  let { file }: { file: Enclosure } = $props();
  const { id } = $derived(file);

  const isText = $derived(/^(text|message)\/|json$|xml$/.test(file.mediaType));
  let text = $state<Promise<string>>();

  function toggle() {
    text = text ? undefined : api.downloadExport(id).then((blob) => blob.text(), messageOf);
  }

  /** The picture needs the page's token, so it cannot be a plain address. */
  function load(image: HTMLImageElement) {
    api.downloadExport(id).then((blob) => (image.src = URL.createObjectURL(blob)), toastFailure);
    return () => URL.revokeObjectURL(image.src);
  }
</script>

<div class="file row">
  <File size={16} class="muted" />
  <span class="grow"><Text text={file.name} /> <span class="muted small">{fileSize(file.size)}</span></span>
  {#if isText}<Button aria-label="Show {file.name}" aria-pressed={!!text} onclick={toggle}>Show</Button>{/if}
  <Button icon={Download} onclick={() => saveFile(api.downloadExport(id), file.name).catch(toastFailure)}>Save</Button>
</div>
{#await text then whole}
  {#if whole !== undefined}<pre class="file"><LongText text={whole} /></pre>{/if}
{/await}
<!-- Not SVG: opened in a tab of its own, it would run as this page. -->
{#if /^image\/(png|jpeg|gif|webp)$/.test(file.mediaType)}<img class="picture" alt={file.name} {@attach load} />{/if}

<style>
  .file {
    padding: var(--space-1) var(--space-1) var(--space-1) var(--space-3);
    border: 1px solid var(--line);
    border-radius: var(--radius);
    background: var(--surface);
  }
  pre.file {
    padding: var(--space-2) var(--space-3);
  }
</style>
