<!-- @component Notebooks, standing side by side. -->
<script lang="ts" module>
  import type { PageSource } from './pictures.ts';

  export interface Notebook {
    id: string;
    name: string;
    folder: string;
    href: string;
    /** Of its cover, as for a page. */
    source: PageSource;
    version: string;
    pageCount: number | null;
    at: number;
  }
</script>

<script lang="ts">
  import SearchX from '@lucide/svelte/icons/search-x';
  import Empty from '../components/Empty.svelte';
  import Text from '../components/Text.svelte';
  import Time from '../components/Time.svelte';
  import { count } from '../format/words.ts';
  import Grid from './Grid.svelte';
  import Thumbnail from './Thumbnail.svelte';

  let { notebooks }: { notebooks: Notebook[] } = $props();
</script>

{#if notebooks.length}
  <Grid label="Notebooks" items={notebooks} rowHeight={296}>
    {#snippet cell(notebook)}
      <a href={notebook.href} title={notebook.name}>
        <Thumbnail source={notebook.source} version={notebook.version} bound />
        <strong class="truncate"><Text text={notebook.name} /></strong>
        <span class="muted small truncate">
          {#if notebook.pageCount !== null}{count(notebook.pageCount, 'page')}{/if}
          {#if notebook.pageCount !== null && notebook.at}·{/if}
          {#if notebook.at}<Time at={notebook.at} />{/if}
        </span>
        <span class="muted small truncate"><Text text={notebook.folder} /></span>
      </a>
    {/snippet}
  </Grid>
{:else}
  <Empty icon={SearchX} title="Nothing matches">Names, folders and tags are searched, not what is on the pages.</Empty>
{/if}

<style>
  strong {
    margin-top: var(--space-3);
  }
  .small {
    line-height: 18px;
  }
</style>
