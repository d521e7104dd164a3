<!-- @component A page's highlights and typed text. -->
<script lang="ts">
  import { live } from '../api/live.svelte.ts';
  import Loaded from '../components/Loaded.svelte';
  import Notice from '../components/Notice.svelte';
  import Section from '../components/Section.svelte';
  import Text from '../components/Text.svelte';
  import { steady } from './picture.svelte.ts';
  import type { PageSource } from './pictures.ts';

  let { source }: { source: PageSource } = $props();
  const page = steady(() => source);
  const query = live(() => page().words());
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (the keyboard must be able to scroll it) -->
<section class="scrolls stack" aria-label="Text and highlights" tabindex="0">
  <Loaded {query}>
    {#snippet children({ paragraphs, highlights, warnings })}
      {#each warnings as warning, index (index)}<Notice tone="waiting"><Text text={warning} /></Notice>{/each}
      {#if highlights.length}
        <Section title="Highlights" level={3}>
          {#each highlights as { text, color }, index (index)}
            <blockquote title={color} style:border-color="var(--marker-{color}, var(--line-strong))">
              <Text {text} multiline />
            </blockquote>
          {/each}
        </Section>
      {/if}
      {#if paragraphs.length}
        <Section title="Typed text" level={3}>
          <div>
            {#each paragraphs as { text, isHeading, mark, depth }, index (index)}
              <p class={{ isHeading }} style:margin-left="calc({depth} * var(--space-4))">
                {#if mark}<span class="muted">{mark}</span>{/if}
                <span class="grow"><Text {text} multiline /></span>
              </p>
            {/each}
          </div>
        </Section>
      {:else if !highlights.length}
        <p class="muted">Nothing is typed or highlighted here. To have handwriting read, ask Claude about this page.</p>
      {/if}
    {/snippet}
  </Loaded>
</section>

<style>
  section {
    gap: var(--space-5);
    padding: var(--space-4);
    overflow-wrap: anywhere;
  }
  blockquote {
    margin: 0;
    padding-left: var(--space-2);
    border-left: 4px solid;
  }
  p {
    display: flex;
    gap: var(--space-2);
    margin-bottom: var(--space-1);
  }
  .isHeading {
    font-weight: 600;
  }
</style>
