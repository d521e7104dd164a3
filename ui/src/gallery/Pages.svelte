<!-- @component A notebook's pages, and the viewer that a click on one opens. -->
<script lang="ts" generics="T extends Leaf">
  import { tick, type Snippet } from 'svelte';
  import Badge from '../components/Badge.svelte';
  import type { Leaf } from './gallery.ts';
  import Grid from './Grid.svelte';
  import Thumbnail from './Thumbnail.svelte';
  import Viewer from './Viewer.svelte';

  let { name, leaves, about }: { name: string; leaves: T[]; about: Snippet<[T]> } = $props();
  let grid = $state<{ focus: (index: number) => Promise<void> }>();
  let viewedId = $state<string>();
  // By id, since pages arrive and go while one is viewed.
  const index = $derived(leaves.findIndex(({ id }) => id === viewedId));
  const viewed = $derived(leaves[index]);

  $effect(() => {
    if (!viewed) viewedId = undefined;
  });

  async function close() {
    const last = index;
    viewedId = undefined;
    await tick();
    await grid?.focus(last);
  }
</script>

<Grid label="Pages" items={leaves} rowHeight={256} bind:this={grid}>
  {#snippet cell(leaf)}
    <button type="button" onclick={() => (viewedId = leaf.id)}>
      <Thumbnail source={leaf.source} version={leaf.version} />
      <span class="row small">
        Page {leaf.number}
        {#if leaf.badge}<Badge>{leaf.badge}</Badge>{/if}
      </span>
    </button>
  {/snippet}
</Grid>
{#if viewed}
  <Viewer
    {name}
    leaf={viewed}
    {index}
    total={leaves.length}
    ongo={(to) => (viewedId = leaves[to]?.id ?? viewedId)}
    onclose={close}
  >
    {@render about(viewed)}
  </Viewer>
{/if}

<style>
  .row {
    justify-content: center;
    margin-top: var(--space-2);
  }
</style>
