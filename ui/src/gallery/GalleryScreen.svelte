<!-- @component `#/gallery/exports` and `#/gallery/library` are shelves. A document's id after either opens it. -->
<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import Loaded from '../components/Loaded.svelte';
  import Notice from '../components/Notice.svelte';
  import Screen from '../components/Screen.svelte';
  import SearchField from '../components/SearchField.svelte';
  import Select from '../components/Select.svelte';
  import Tabs from '../components/Tabs.svelte';
  import Text from '../components/Text.svelte';
  import { listAccounts } from '../connections/accounts.ts';
  import TabletDialog from '../connections/kinds/remarkable/Dialog.svelte';
  import { count, matches } from '../format/words.ts';
  import { router } from '../shell/router.svelte.ts';
  import CopyAge from './CopyAge.svelte';
  import ExportedBook from './ExportedBook.svelte';
  import ExportShelf from './ExportShelf.svelte';
  import { concernsTablet } from './gallery.ts';
  import ImportNotebooks from './ImportNotebooks.svelte';
  import LibraryDocument from './LibraryDocument.svelte';
  import LibraryShelf from './LibraryShelf.svelte';
  import { allPlaces, EVERYWHERE, placesOf, tagsOf } from './places.ts';
  import TabletProblem from './TabletProblem.svelte';

  const books = live(api.listBooks, concernsTablet);
  const catalogue = live(api.listDocuments, concernsTablet);
  const tablet = live(async () => (await listAccounts('remarkable'))[0] ?? null, concernsTablet);
  let search = $state('');
  let chosenPlace = $state(EVERYWHERE);
  let addingTablet = $state(false);

  const inLibrary = $derived(router.item === 'library');
  const opened = $derived(router.part && decodeURIComponent(router.part));
  const documents = $derived(catalogue.value?.documents ?? []);
  const places = $derived(allPlaces(documents));
  const place = $derived(places.some(({ value }) => value === chosenPlace) ? chosenPlace : EVERYWHERE);
  const found = $derived(
    documents
      .filter((document) => placesOf(document).some(({ value }) => value === place))
      .filter((document) => matches(search, document.name, document.folder, ...tagsOf(document))),
  );

  $effect(() => {
    if (!router.item && books.value) router.replace(books.value.length ? '/gallery/exports' : '/gallery/library');
  });
</script>

<Screen title="Gallery" layout="fill">
  {#snippet actions()}
    {#if tablet.value?.form.host && tablet.value.copy}<CopyAge copy={tablet.value.copy} />{/if}
    <ImportNotebooks />
  {/snippet}
  <div class="gallery grow">
    {#if opened}
      {#key `${router.item} ${opened}`}
        {#if inLibrary}
          <LibraryDocument id={opened} listed={documents.find(({ id }) => id === opened)} />
        {:else}
          <ExportedBook
            id={opened}
            book={books.value?.find(({ id }) => id === opened)}
            isInLibrary={documents.some(({ id }) => id === opened)}
          />
        {/if}
      {/key}
    {:else}
      <div class="bar row">
        <Tabs
          label="Shelves"
          tabs={[
            { label: 'Exports', href: '#/gallery/exports', current: !inLibrary },
            { label: 'Library', href: '#/gallery/library', current: inLibrary },
          ]}
        />
        <span class="grow"></span>
        {#if inLibrary && places.length > 1}
          <span class="filter">
            <Select aria-label="Folder or tag" options={places} bind:value={() => place, (to) => (chosenPlace = to)} />
          </span>
        {/if}
        <span class="filter"><SearchField label="Search notebooks" bind:value={search} /></span>
      </div>
      {#if inLibrary}
        <div class="notices stack">
          {#if tablet.value?.form.host}<TabletProblem account={tablet.value} />{/if}
          {#if catalogue.value?.problems.length}
            <Notice tone="waiting" title="{count(catalogue.value.problems.length, 'entry', 'entries')} left out">
              <Text text={catalogue.value.problems[0] ?? ''} />
            </Notice>
          {/if}
        </div>
        <Loaded query={catalogue}>
          <LibraryShelf
            found={documents.length ? found : undefined}
            onadd={tablet.value ? undefined : () => (addingTablet = true)}
          />
        </Loaded>
      {:else}
        <Loaded query={books}>
          {#snippet children(all)}{#if router.item}<ExportShelf books={all} {search} />{/if}{/snippet}
        </Loaded>
      {/if}
    {/if}
  </div>
</Screen>
{#if addingTablet}<TabletDialog onclose={() => (addingTablet = false)} />{/if}

<style>
  .gallery {
    display: flex;
    flex-direction: column;
  }
  .gallery > :global(.bar) {
    flex: none;
    padding: var(--space-2) var(--space-4);
    border-bottom: 1px solid var(--line);
  }
  .filter {
    display: grid;
    flex: 0 1 200px;
    grid-template-columns: minmax(0, 1fr);
  }
  .notices:has(:global(*)) {
    padding: var(--space-4) var(--space-4) 0;
  }
</style>
