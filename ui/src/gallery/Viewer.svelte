<!-- @component One page, large, with its words beside it. The arrows turn pages, and +, - and 0 zoom. -->
<script lang="ts">
  import ChevronLeft from '@lucide/svelte/icons/chevron-left';
  import ChevronRight from '@lucide/svelte/icons/chevron-right';
  import X from '@lucide/svelte/icons/x';
  import ZoomIn from '@lucide/svelte/icons/zoom-in';
  import ZoomOut from '@lucide/svelte/icons/zoom-out';
  import type { Snippet } from 'svelte';
  import Button from '../components/Button.svelte';
  import { modal } from '../components/modal.ts';
  import Text from '../components/Text.svelte';
  import type { Leaf } from './gallery.ts';
  import PageWords from './PageWords.svelte';
  import Stage from './Stage.svelte';

  const [STEP, LEAST, MOST] = [1.5, 0.25, 8];

  interface Props {
    name: string;
    leaf: Leaf;
    index: number;
    total: number;
    ongo: (index: number) => void;
    onclose: () => void;
    /** What can be done with the page. */
    children: Snippet;
  }

  let { name, leaf, index, total, ongo, onclose, children }: Props = $props();
  const id = $props.id();
  const version = $derived(leaf.version);
  let dialog = $state<HTMLDialogElement>();
  let zoom = $state(1);

  const zoomBy = (factor: number) => (zoom = Math.min(MOST, Math.max(LEAST, zoom * factor)));

  /** Heard on the window, since the focus is lost with a button that a turned page no longer has. */
  function onkeydown(event: KeyboardEvent) {
    const keys: Record<string, () => void> = {
      ArrowLeft: () => ongo(index - 1),
      ArrowRight: () => ongo(index + 1),
      Home: () => ongo(0),
      End: () => ongo(total - 1),
      '+': () => zoomBy(STEP),
      '=': () => zoomBy(STEP),
      '-': () => zoomBy(1 / STEP),
      '0': () => (zoom = 1),
    };
    const act = keys[event.key];
    const isCovered = [...document.querySelectorAll('dialog[open]')].some((open) => open !== dialog);
    if (!act || isCovered || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  }
</script>

<svelte:window {onkeydown} />

<dialog bind:this={dialog} {@attach modal} aria-labelledby={id} {onclose}>
  <div class="top row">
    <h2 {id} class="grow row" aria-live="polite">
      <span class="truncate"><Text text={name} /></span>
      <span class="muted">Page {leaf.number}</span>
    </h2>
    <Button variant="ghost" icon={ChevronLeft} aria-label="Previous page" onclick={() => ongo(index - 1)} />
    <span class="muted small">{index + 1} of {total}</span>
    <Button variant="ghost" icon={ChevronRight} aria-label="Next page" onclick={() => ongo(index + 1)} />
    <Button variant="ghost" icon={ZoomOut} aria-label="Zoom out" onclick={() => zoomBy(1 / STEP)} />
    <Button variant="ghost" title="Fit the page" onclick={() => (zoom = 1)}>{Math.round(zoom * 100)}%</Button>
    <Button variant="ghost" icon={ZoomIn} aria-label="Zoom in" onclick={() => zoomBy(STEP)} />
    <Button variant="ghost" icon={X} aria-label="Close" onclick={onclose} />
  </div>
  <div class="body">
    <Stage source={leaf.source} {version} label="Page {leaf.number}" {zoom} onzoom={zoomBy} />
    <div class="side">
      {#key `${leaf.source.key} ${version}`}<PageWords source={leaf.source} />{/key}
      <div class="about stack">{@render children()}</div>
    </div>
  </div>
</dialog>

<style>
  dialog[open] {
    width: calc(100vw - 32px);
    max-width: none;
    height: calc(100vh - 32px);
    max-height: none;
    box-shadow: none;
  }
  .top {
    flex: none;
    gap: var(--space-1);
    height: var(--bar);
    padding: 0 var(--space-2) 0 var(--space-4);
    border-bottom: 1px solid var(--line);
    white-space: nowrap;
  }
  h2 .muted {
    font-weight: 400;
  }
  .body {
    display: flex;
    flex: 1;
    min-height: 0;
  }
  .side {
    display: flex;
    flex: none;
    flex-direction: column;
    width: 300px;
    border-left: 1px solid var(--line);
  }
  .about {
    padding: var(--space-3) var(--space-4);
    border-top: 1px solid var(--line);
  }
</style>
