<!-- @component A page in small, standing on the foot of its place. With `bound`, it is the cover of a notebook. -->
<script lang="ts">
  import ImageOff from '@lucide/svelte/icons/image-off';
  import { picture, steady } from './picture.svelte.ts';
  import { fetchThumbnail, type PageSource } from './pictures.ts';

  let { source, version, bound = false }: { source: PageSource; version: string; bound?: boolean } = $props();
  // A list that is fetched again hands over the same values anew, which must not blank the picture.
  const page = steady(() => source);
  const ownVersion = $derived(version);
  const shown = picture((signal) => fetchThumbnail(page(), ownVersion, signal));
</script>

<span class="place">
  <span class={['sheet', { bound, absent: !shown.url }]} title={shown.error}>
    {#if shown.url}<img src={shown.url} alt="" draggable="false" />{:else if shown.error}<ImageOff size={20} />{/if}
  </span>
</span>

<style>
  .place {
    display: flex;
    align-items: flex-end;
    justify-content: center;
    height: 200px;
  }
  .sheet {
    position: relative;
    display: flex;
    overflow: hidden;
    border-radius: 2px;
    background: var(--paper);
    box-shadow:
      0 0 0 1px var(--line-strong),
      0 1px 3px #0000001f;
  }
  .absent {
    align-items: center;
    justify-content: center;
    width: 150px;
    height: 100%;
    background: var(--sunken);
    color: var(--text-muted);
  }
  img {
    width: 150px;
    max-height: 200px;
    object-fit: cover;
    object-position: top;
  }
  .bound {
    border-radius: 3px 8px 8px 3px;
    box-shadow:
      0 0 0 1px var(--line-strong),
      3px 0 0 0 var(--paper),
      3px 0 0 1px var(--line-strong),
      2px 4px 10px #00000029;
  }
  .bound::before {
    position: absolute;
    inset: 0 auto 0 0;
    width: 8px;
    background: var(--spine);
    content: '';
  }
</style>
