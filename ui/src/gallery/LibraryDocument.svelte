<!-- @component A document as it is on the tablet now, from which pages are exported. -->
<script lang="ts">
  import FileX from '@lucide/svelte/icons/file-x';
  import ImageDown from '@lucide/svelte/icons/image-down';
  import Trash2 from '@lucide/svelte/icons/trash-2';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import { Task } from '../api/task.svelte.ts';
  import type { TabletDocument } from '../api/types.ts';
  import { callAndReview } from '../calls/owner.ts';
  import Button from '../components/Button.svelte';
  import Empty from '../components/Empty.svelte';
  import FormDialog from '../components/FormDialog.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import Time from '../components/Time.svelte';
  import { toast, toastFailure } from '../components/toasts.svelte.ts';
  import { count } from '../format/words.ts';
  import { router } from '../shell/router.svelte.ts';
  import BookBar from './BookBar.svelte';
  import { concernsTablet, linkTo } from './gallery.ts';
  import Pages from './Pages.svelte';
  import { libraryPage } from './pictures.ts';

  let { id, listed }: { id: string; listed?: TabletDocument } = $props();
  const query = live(() => api.getDocument(id), concernsTablet);
  const exporting = new Task();
  let markedOnly = $state(false);
  let removing = $state(false);

  const name = $derived(listed?.name ?? 'Document');
  const all = $derived(
    (query.value?.pages ?? []).map((page, index) => ({
      ...page,
      number: index + 1,
      source: libraryPage(id, index + 1),
      version: `${page.id} ${page.changedAt} ${listed?.modifiedAt}`,
      badge: badgeOf(page.isExportCurrent),
    })),
  );
  const marked = $derived(all.filter(({ changedAt }) => changedAt !== null));
  const exportedCount = $derived(all.filter(({ badge }) => badge).length);
  const canNarrow = $derived(marked.length > 0 && marked.length < all.length);
  const leaves = $derived(markedOnly && canNarrow ? marked : all);

  function badgeOf(isExportCurrent: boolean | null): string | undefined {
    if (isExportCurrent === null) return undefined;
    return isExportCurrent ? 'Exported' : 'Changed since export';
  }

  async function exportPages(pages: { number: number }[]) {
    const pageNumbers = pages === all ? undefined : pages.map(({ number }) => number);
    const { output } = await callAndReview('Remarkable_exportPng', { documentId: id, pageNumbers });
    const [answer] = output?.content ?? [];
    if (answer?.type !== 'text') return;
    const { exported, skipped, outdated } = JSON.parse(answer.text) as {
      exported: number;
      skipped: number;
      outdated?: number;
    };
    if (outdated) {
      toast(
        `Exported ${count(exported, 'page')}. ${count(outdated, 'page')} could not be read, and kept the earlier picture.`,
      );
      return;
    }
    const unchanged = skipped ? ` ${count(skipped, 'page')} had not changed.` : '';
    toast(exported ? `Exported ${count(exported, 'page')}.${unchanged}` : 'Already exported, and not changed since.');
  }

  async function remove() {
    await api.removeImportedDocument(id);
    router.replace('/gallery/library');
  }
</script>

<BookBar side="library" {name} detail={query.value ? count(all.length, 'page') : ''}>
  {#if exportedCount}<a class="small" href={linkTo('exports', id)}>
      {exportedCount.toLocaleString('en')} exported
    </a>{/if}
  {#if canNarrow}<label class="row small">
      <input type="checkbox" bind:checked={markedOnly} />Only written on
    </label>{/if}
  {#if listed?.importedAt}<Button icon={Trash2} aria-label="Remove" onclick={() => (removing = true)} />{/if}
  {#if leaves.length}
    <Button
      variant="primary"
      icon={ImageDown}
      busy={exporting.busy}
      onclick={() => exporting.run(() => exportPages(leaves).catch(toastFailure))}
    >
      Export {count(leaves.length, 'page')}
    </Button>
  {/if}
</BookBar>
<Loaded {query}>
  {#if leaves.length}
    <Pages {name} {leaves}>
      {#snippet about(page)}
        {#if exporting.error}<Notice tone="danger"><Text text={exporting.error} /></Notice>{/if}
        <div class="row">
          <span class="muted small grow" role="status">
            {#if page.badge}{page.badge}{:else if page.changedAt}Written <Time at={page.changedAt} />{/if}
          </span>
          <Button icon={ImageDown} busy={exporting.busy} onclick={() => exporting.run(() => exportPages([page]))}>
            Export this page
          </Button>
        </div>
      {/snippet}
    </Pages>
  {:else}
    <Empty icon={FileX} title="It has no pages">Add one on the tablet, and sync.</Empty>
  {/if}
</Loaded>
{#if removing}
  <FormDialog title="Remove {name}?" action="Remove" destructive onsubmit={remove} onclose={() => (removing = false)}>
    Salver deletes its copy of the import. Your own file, and the exported pages, stay.
  </FormDialog>
{/if}

<style>
  a,
  label {
    flex: none;
  }
</style>
