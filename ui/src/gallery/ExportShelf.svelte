<script lang="ts">
  import Images from '@lucide/svelte/icons/images';
  import type { GalleryBook } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import Empty from '../components/Empty.svelte';
  import { matches } from '../format/words.ts';
  import { linkTo } from './gallery.ts';
  import { exportedPage } from './pictures.ts';
  import Shelf, { type Notebook } from './Shelf.svelte';

  let { books, search }: { books: GalleryBook[]; search: string } = $props();

  const notebookOf = (book: GalleryBook): Notebook => ({
    ...book,
    href: linkTo('exports', book.id),
    source: exportedPage(book.coverExportId),
    version: '',
    at: book.exportedAt,
  });
</script>

{#if books.length}
  <Shelf notebooks={books.filter(({ name, folder }) => matches(search, name, folder)).map(notebookOf)} />
{:else}
  <Empty icon={Images} title="Nothing is exported yet">
    Pages that you, an AI app or an agent export from a reMarkable appear here.
    {#snippet actions()}<Button variant="primary" href="#/gallery/library">Browse the library</Button>{/snippet}
  </Empty>
{/if}
