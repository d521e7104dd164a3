<!-- @component A model's Markdown. HTML in it stays text, no picture loads, and a link shows where it leads. -->
<script lang="ts">
  import Text from '../components/Text.svelte';
  import { destination, parse, wordsOf, type Part } from '../format/markdown.ts';
  import { count } from '../format/words.ts';

  /** Past `limit` characters, the rest is one click away. */
  let { text, limit = 4000 }: { text: string; limit?: number } = $props();
  let whole = $state(false);
  const isCut = $derived(!whole && text.length > limit);
  const parts = $derived(parse(isCut ? `${text.slice(0, limit).replace(/[\uD800-\uDBFF]$/, '')}…` : text));
</script>

<!-- prettier-ignore -->
{#snippet link({ address, parts }: Part)}
  {const to = $derived(destination(address))}
  {#if to}<a href={to.href} title={to.href} target="_blank" rel="noreferrer noopener">{@render all(parts)}</a
    >{#if ![to.href, to.href.replace(/\/$/, ''), to.place].includes(wordsOf(parts))}<span class="muted"
      >&nbsp;(<Text text={to.place} />)</span>{/if}{:else}{@render all(parts)}{/if}
{/snippet}

{#snippet all(parts: Part[])}
  {#each parts as part, index (index)}
    {#if part.tag === 'text'}
      <Text text={part.text} />
    {:else if part.tag === 'br' || part.tag === 'hr'}
      <svelte:element this={part.tag} />
    {:else if part.tag === 'code' || part.tag === 'pre'}
      <svelte:element this={part.tag}><Text text={part.text} /></svelte:element>
    {:else if part.tag === 'img'}
      <span class="muted">[Picture, not loaded: <Text text={(part.text || part.address).slice(0, 300)} />]</span>
    {:else if part.tag === 'a'}
      {@render link(part)}
    {:else if part.tag === 'ol'}
      <ol start={part.start}>{@render all(part.parts)}</ol>
    {:else if /^h\d$/.test(part.tag)}
      <!-- A report's headings are no part of the window's own outline. -->
      <p class={['heading', part.tag]}>{@render all(part.parts)}</p>
    {:else if part.tag === 'th' && !wordsOf(part.parts).trim()}
      <td></td>
    {:else}
      <svelte:element this={part.tag} style:text-align={part.align}>{@render all(part.parts)}</svelte:element>
    {/if}
  {/each}
{/snippet}

<div class="markdown">{@render all(parts)}</div>
{#if isCut}<button class="link" onclick={() => (whole = true)}>Show all {count(text.length, 'character')}</button>{/if}

<style>
  .markdown :global {
    :is(p, ul, ol, blockquote, table, pre, hr):not(:first-child) {
      margin-top: var(--space-2);
    }
    li > :is(ul, ol):not(:first-child) {
      margin-top: 0;
    }
    :is(ul, ol) {
      padding-left: var(--space-5);
      list-style: disc;
    }
    ol {
      list-style: decimal;
    }
    blockquote {
      margin: 0;
      padding-left: var(--space-3);
      border-left: 2px solid var(--line-strong);
      color: var(--text-muted);
    }
    :is(code, pre) {
      padding: 0 3px;
      border-radius: 4px;
      background: var(--hover);
    }
    pre {
      padding: var(--space-2);
    }
    hr {
      margin: 0;
      border: solid var(--line);
      border-width: 1px 0 0;
    }
    table {
      border-collapse: collapse;
    }
    :is(td, th) {
      padding: 2px var(--space-2);
      border: 1px solid var(--line);
      text-align: left;
      vertical-align: top;
    }
    :is(th, .heading) {
      font-weight: 600;
    }
    :is(.h1, .h2) {
      font-size: var(--size-heading);
    }
  }
</style>
