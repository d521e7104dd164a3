<!-- @component The viewer's picture. At a zoom of 1 a page fits, and a long one is as wide as an ordinary one. -->
<script lang="ts">
  import ImageOff from '@lucide/svelte/icons/image-off';
  import { tick, untrack } from 'svelte';
  import Empty from '../components/Empty.svelte';
  import { picture, steady } from './picture.svelte.ts';
  import type { PageSource } from './pictures.ts';

  const [MARGIN, NARROWEST_SHAPE, WHEEL_PER_DOUBLING] = [16, 0.55, 300];

  interface Props {
    source: PageSource;
    version: string;
    label: string;
    zoom: number;
    onzoom: (factor: number) => void;
  }

  let { source, version, label, zoom, onzoom }: Props = $props();
  const page = steady(() => source);
  const shown = picture((signal) => (void version, page().picture({}, signal)));
  let stage = $state<HTMLElement>();
  const size = $state({ width: 0, height: 0, naturalWidth: 0, naturalHeight: 0 });

  const shape = $derived(size.naturalWidth / size.naturalHeight || 0.75);
  const fitted = $derived(
    Math.min(size.width - 2 * MARGIN, (size.height - 2 * MARGIN) * (shape < NARROWEST_SHAPE ? 0.75 : shape)),
  );

  // What was in the middle stays there.
  $effect.pre(() => {
    const view = (void zoom, untrack(() => stage));
    if (!view) return;
    const across = (view.scrollLeft + view.clientWidth / 2) / view.scrollWidth;
    const down = (view.scrollTop + view.clientHeight / 2) / view.scrollHeight;
    void tick().then(() =>
      view.scrollTo(across * view.scrollWidth - view.clientWidth / 2, down * view.scrollHeight - view.clientHeight / 2),
    );
  });

  /** A pinch on a touchpad arrives as the wheel with Ctrl. */
  function onwheel(event: WheelEvent) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    onzoom(2 ** (-event.deltaY / WHEEL_PER_DOUBLING));
  }

  function onpointermove(event: PointerEvent) {
    if (event.buttons === 1 && event.pointerType === 'mouse') stage?.scrollBy(-event.movementX, -event.movementY);
  }
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex, a11y_autofocus (the keyboard must be able to scroll it at once) -->
<section
  class="grow"
  aria-label="Picture"
  tabindex="0"
  autofocus
  bind:this={stage}
  bind:offsetWidth={size.width}
  bind:offsetHeight={size.height}
  {onwheel}
>
  {#if shown.url}
    <div style:padding="{MARGIN}px">
      <img
        src={shown.url}
        alt={label}
        draggable="false"
        class={{ movable: zoom > 1 }}
        style:width="{Math.floor(fitted * zoom)}px"
        bind:naturalWidth={size.naturalWidth}
        bind:naturalHeight={size.naturalHeight}
        {onpointermove}
      />
    </div>
  {:else if shown.error}
    <Empty icon={ImageOff} title="This page cannot be shown">{shown.error}</Empty>
  {/if}
</section>

<style>
  section {
    display: flex;
    overflow: auto;
    background: var(--canvas);
    outline-width: 1px;
    outline-offset: -1px;
  }
  div {
    margin: auto;
  }
  img {
    display: block;
    background: var(--paper);
    box-shadow: 0 0 0 1px var(--line-strong);
    user-select: none;
  }
  .movable {
    cursor: grab;
  }
</style>
