<!-- @component The scrolling right side of a Split, under its heading. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import Text from './Text.svelte';

  interface Props {
    title: string;
    subtitle: Snippet;
    aside?: Snippet;
    children: Snippet;
  }

  let { title, subtitle, aside, children }: Props = $props();
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (the keyboard must be able to scroll it) -->
<section class="scrolls" aria-label="Details" tabindex="0">
  <div class="stack page">
    <div>
      <div class="row">
        <h2 class="grow"><Text text={title} /></h2>
        {@render aside?.()}
      </div>
      <p class="muted">{@render subtitle()}</p>
    </div>
    {@render children()}
  </div>
</section>

<style>
  .page {
    gap: var(--space-4);
    max-width: 880px;
    margin: 0 auto;
    padding: var(--space-5) var(--space-6) var(--space-6);
  }
  h2 {
    font-size: var(--size-title);
    line-height: 28px;
    letter-spacing: -0.01em;
  }
</style>
