<!-- @component HTML from outside, drawn anew from its structure and its text alone. No attribute is kept, so nothing runs, loads or hides, and a link shows where it leads. -->
<script lang="ts">
  import Text from '../components/Text.svelte';

  const KEPT = 'b strong i em u s sub sup code pre p div blockquote ul ol li table thead tbody tr td th'.split(' ');
  const UNSEEN = ['style', 'script', 'title'];

  let { html }: { html: string } = $props();
  /** A parsed document loads and runs nothing. */
  const root = $derived(new DOMParser().parseFromString(html, 'text/html').body);
</script>

{#snippet inside(parent: Node)}
  {#each parent.childNodes as node, index (index)}
    {#if !(node instanceof Element)}
      {#if node.nodeType === Node.TEXT_NODE}<Text text={node.textContent?.replace(/[\r\n\t]/g, ' ') ?? ''} />{/if}
    {:else if node.localName === 'br'}
      <br />
    {:else if node.localName === 'hr'}
      <hr />
    {:else if node.localName === 'img'}
      <span class="muted">[Picture, not loaded: <Text text={node.getAttribute('src')?.slice(0, 300) ?? ''} />]</span>
    {:else if node.localName === 'a' && node.getAttribute('href') !== node.textContent}
      <u>{@render inside(node)}</u> <span class="muted">(<Text text={node.getAttribute('href') ?? ''} />)</span>
    {:else if /^h\d$/.test(node.localName)}
      <p class="heading">{@render inside(node)}</p>
    {:else if !UNSEEN.includes(node.localName)}
      <svelte:element this={KEPT.includes(node.localName) ? node.localName : 'span'}>
        {@render inside(node)}
      </svelte:element>
    {/if}
  {/each}
{/snippet}

<div class="html">{@render inside(root)}</div>

<style>
  .html :global(:is(p, ul, ol, blockquote, table):not(:first-child)) {
    margin-top: var(--space-2);
  }
  .html :global(:is(ul, ol, blockquote)) {
    padding-left: var(--space-5);
    list-style: revert;
  }
  .html :global(:is(td, th)) {
    padding-right: var(--space-3);
    text-align: left;
    vertical-align: top;
  }
  .heading {
    font-size: var(--size-heading);
    font-weight: 600;
  }
</style>
