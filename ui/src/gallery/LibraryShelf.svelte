<script lang="ts">
  import BookOpen from '@lucide/svelte/icons/book-open';
  import { api } from '../api/endpoints.ts';
  import type { TabletDocument } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import Empty from '../components/Empty.svelte';
  import { toastFailure } from '../components/toasts.svelte.ts';
  import { libraryPage } from './pictures.ts';
  import { linkTo } from './gallery.ts';
  import Shelf, { type Notebook } from './Shelf.svelte';

  interface Props {
    /** `undefined` when the library is empty, not just the search. */
    found: TabletDocument[] | undefined;
    /** Absent when there is a tablet already. */
    onadd?: () => void;
  }

  let { found, onadd }: Props = $props();

  const notebookOf = (document: TabletDocument): Notebook => ({
    ...document,
    href: linkTo('library', document.id),
    source: libraryPage(document.id, 1),
    version: `${document.modifiedAt} ${document.importedAt}`,
    at: document.modifiedAt || (document.importedAt ?? 0),
  });
</script>

{#if found}
  <Shelf notebooks={found.map(notebookOf)} />
{:else}
  <Empty icon={BookOpen} title="No notebooks yet">
    {onadd ? 'Add your reMarkable' : 'They appear as they are copied. Wait for that'}, or drop .rmdoc files here. The
    reMarkable desktop app exports those.
    {#snippet actions()}
      {#if onadd}<Button variant="primary" onclick={onadd}>Add tablet…</Button>{/if}
      <Button onclick={() => api.addSampleNotebook().catch(toastFailure)}>Use a sample notebook</Button>
    {/snippet}
  </Empty>
{/if}
