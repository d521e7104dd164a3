<!-- @component The exported pages of one document. -->
<script lang="ts">
  import BookOpen from '@lucide/svelte/icons/book-open';
  import Download from '@lucide/svelte/icons/download';
  import FolderOpen from '@lucide/svelte/icons/folder-open';
  import Images from '@lucide/svelte/icons/images';
  import Trash2 from '@lucide/svelte/icons/trash-2';
  import { api } from '../api/endpoints.ts';
  import { saveFile } from '../api/save-file.ts';
  import { live } from '../api/live.svelte.ts';
  import type { ExportedPage, GalleryBook } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import Empty from '../components/Empty.svelte';
  import FormDialog from '../components/FormDialog.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Time from '../components/Time.svelte';
  import { toastFailure } from '../components/toasts.svelte.ts';
  import { count } from '../format/words.ts';
  import { router } from '../shell/router.svelte.ts';
  import BookBar from './BookBar.svelte';
  import { linkTo, liveExports } from './gallery.ts';
  import Pages from './Pages.svelte';
  import { exportedPage } from './pictures.ts';

  let { id, book, isInLibrary }: { id: string; book?: GalleryBook; isInLibrary: boolean } = $props();
  const query = liveExports(() => id);
  const desktop = live(api.getDesktop);
  let doomed = $state.raw<ExportedPage[]>();

  const name = $derived(book?.name ?? 'Exports');
  const leaves = $derived(
    (query.value ?? []).map((page) => ({
      ...page,
      id: page.pageId,
      number: page.pageNumber,
      source: exportedPage(page.exportId),
      version: '',
    })),
  );

  async function save({ exportId }: ExportedPage) {
    const { name } = await api.getExport(exportId);
    await saveFile(api.downloadExport(exportId), name);
  }

  async function remove(pages: ExportedPage[]) {
    await api.deleteExportedPages(
      id,
      pages.map(({ pageId }) => pageId),
    );
    await query.refresh();
    if (!leaves.length) router.replace('/gallery/exports');
  }
</script>

<BookBar side="exports" {name} detail={leaves.length ? count(leaves.length, 'page') : ''}>
  {#if isInLibrary}<Button icon={BookOpen} href={linkTo('library', id)}>Open in the library</Button>{/if}
  {#if leaves.length}<Button icon={Trash2} onclick={() => (doomed = leaves)}>Delete all</Button>{/if}
</BookBar>
<Loaded {query}>
  {#if leaves.length}
    <Pages {name} {leaves}>
      {#snippet about(page)}
        <p class="muted small">
          Exported <Time at={page.exportedAt} /><br /><a href="#/activity/{page.chainId}">See the calls that made it</a>
        </p>
        <div class="row">
          {#if desktop.value?.attached}
            <Button icon={FolderOpen} onclick={() => api.showExportInFolder(page.exportId).catch(toastFailure)}>
              Show in folder
            </Button>
          {/if}
          <Button icon={Download} onclick={() => save(page).catch(toastFailure)}>Save</Button>
          <Button icon={Trash2} aria-label="Delete" onclick={() => (doomed = [page])} />
        </div>
      {/snippet}
    </Pages>
  {:else}
    <Empty icon={Images} title="No pages of it are exported">They were deleted, or their export was undone.</Empty>
  {/if}
</Loaded>
{#if doomed}
  {const pages = $derived(doomed)}
  <FormDialog
    title="Delete {count(pages.length, 'exported page')}?"
    action="Delete"
    destructive
    onsubmit={() => remove(pages)}
    onclose={() => (doomed = undefined)}
  >
    Earlier versions go too. The notebook, and copies in your vault, stay as they are.
  </FormDialog>
{/if}
