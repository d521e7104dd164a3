<!-- @component Things that are counted and priced, such as the items of a refund. -->
<script lang="ts">
  import type { PreviewLine } from '../api/types.ts';
  import Money from '../components/Money.svelte';
  import Text from '../components/Text.svelte';

  let { lines, currency }: { lines: PreviewLine[]; currency: string | null } = $props();
</script>

<ul>
  {#each lines as { name, code, quantity, outOf, amount }, index (index)}
    <li>
      <span class="count"><strong>{quantity}</strong> <span class="muted">of {outOf}</span></span>
      <span>
        <Text text={name} />
        {#if code}<span class="muted small code"><Text text={code} /></span>{/if}
      </span>
      <span class="price">
        {#if amount}<Money {amount} {currency} />{/if}
      </span>
    </li>
  {/each}
</ul>

<style>
  ul {
    display: table;
    width: 100%;
  }
  li {
    display: table-row;
  }
  li > span {
    display: table-cell;
    vertical-align: baseline;
  }
  li + li > span {
    padding-top: 2px;
  }
  .count {
    width: 1px;
    padding-right: var(--space-3);
    white-space: nowrap;
  }
  .code {
    display: inline-block;
  }
  .price {
    padding-left: var(--space-3);
    text-align: right;
  }
</style>
