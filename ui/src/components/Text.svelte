<!-- @component Text from outside. It is never markup, cannot reorder what is around it, and hides nothing. -->
<script lang="ts">
  import { reveal } from '../format/hidden.ts';

  let { text, multiline = false }: { text: string; multiline?: boolean } = $props();
</script>

<bdi class={{ multiline }}>
  {#each reveal(text) as piece, index (index)}{#if piece.hidden}<mark title="Normally invisible">
        {piece.text}
      </mark>{:else}{piece.text}{/if}{/each}
</bdi>

<style>
  bdi {
    overflow-wrap: var(--wrap, anywhere);
  }
  .multiline {
    white-space: pre-wrap;
  }
  mark {
    margin: 0 1px;
    padding: 0 3px;
    border: 1px solid var(--waiting-line);
    border-radius: 3px;
    background: var(--waiting-soft);
    color: var(--waiting);
    font: 11px var(--font-mono);
    unicode-bidi: isolate;
    white-space: nowrap;
  }
</style>
