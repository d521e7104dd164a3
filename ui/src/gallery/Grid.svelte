<!-- @component Any number of cells of one size. Only the rows near the view are in the page. Arrows move between them. -->
<script lang="ts" generics="T extends { id: string }">
  import { tick, type Snippet } from 'svelte';

  const [CELL_WIDTH, PADDING, SPARE_ROWS] = [184, 16, 2];

  interface Props {
    label: string;
    items: T[];
    rowHeight: number;
    cell: Snippet<[T]>;
  }

  let { label, items, rowHeight, cell }: Props = $props();
  let scroller = $state<HTMLElement>();
  const view = $state({ top: 0, width: 0, height: 0 });

  const columns = $derived(Math.max(1, Math.floor((view.width - 2 * PADDING) / CELL_WIDTH)));
  const rows = $derived(Math.ceil(items.length / columns));
  const firstRow = $derived(Math.max(0, Math.min(rows, Math.floor(view.top / rowHeight)) - SPARE_ROWS));
  const first = $derived(firstRow * columns);
  const shown = $derived(items.slice(first, first + (Math.ceil(view.height / rowHeight) + 2 * SPARE_ROWS) * columns));

  export async function focus(index: number): Promise<void> {
    if (!scroller || !items[index]) return;
    const top = Math.floor(index / columns) * rowHeight;
    view.top = scroller.scrollTop = Math.min(top, Math.max(view.top, top + rowHeight + 2 * PADDING - view.height));
    await tick();
    scroller.querySelector<HTMLElement>(`[aria-posinset="${index + 1}"] :is(a, button)`)?.focus();
  }

  function move(event: KeyboardEvent) {
    const at = Number((event.target as Element).closest('li')?.getAttribute('aria-posinset') ?? NaN) - 1;
    const places: Record<string, number> = {
      ArrowLeft: at - 1,
      ArrowRight: at + 1,
      ArrowUp: at - columns,
      ArrowDown: Math.min(at + columns, items.length - 1),
      Home: 0,
      End: items.length - 1,
    };
    const place = places[event.key];
    if (place === undefined || event.altKey) return;
    event.preventDefault();
    void focus(place);
  }
</script>

<div
  class="scrolls"
  bind:this={scroller}
  bind:clientWidth={view.width}
  bind:clientHeight={view.height}
  onscroll={({ currentTarget }) => (view.top = currentTarget.scrollTop)}
>
  <!-- svelte-ignore a11y_no_noninteractive_element_interactions (it hears the keys of the links inside) -->
  <ul
    aria-label={label}
    style:margin="{PADDING}px"
    style:height="{rows * rowHeight}px"
    style:padding-top="{firstRow * rowHeight}px"
    style:grid-template-columns="repeat({columns}, minmax(0, 1fr))"
    style:grid-auto-rows="{rowHeight}px"
    onkeydown={move}
  >
    {#each shown as item, offset (item.id)}
      <li aria-posinset={first + offset + 1} aria-setsize={items.length}>{@render cell(item)}</li>
    {/each}
  </ul>
</div>

<style>
  .scrolls {
    overflow-anchor: none;
  }
  ul {
    display: grid;
    align-content: start;
  }
  li > :global(:is(a, button)) {
    display: flex;
    flex-direction: column;
    width: 100%;
    height: calc(100% - var(--space-2));
    padding: var(--space-3) var(--space-2) 0;
    border-radius: var(--radius-large);
    color: inherit;
    text-align: center;
    text-decoration: none;
    cursor: pointer;
  }
  li > :global(:is(a, button):hover) {
    background: var(--hover);
  }
</style>
