<!-- @component An order's number in a table, over what is in it. Neither can crowd out the other columns. -->
<script lang="ts">
  import Badge from '../components/Badge.svelte';
  import Text from '../components/Text.svelte';
  import { contentsOf } from './orders.ts';

  interface Props {
    orderNo: string;
    sample: boolean;
    lines?: { name: string; quantity: number }[];
    onchoose?: (orderNo: string) => void;
  }

  let { orderNo, sample, lines = [], onchoose }: Props = $props();
</script>

<div class="order">
  {#if onchoose}
    <button class="link" onclick={() => onchoose(orderNo)}><Text text={orderNo} /></button>
  {:else}<Text text={orderNo} />{/if}
  {#if sample}<Badge>Sample</Badge>{/if}
  {#if lines.length}<p class="muted small truncate"><Text text={contentsOf(lines)} /></p>{/if}
</div>

<style>
  .order {
    width: max-content;
    max-width: clamp(180px, 50vw - 270px, 320px);
  }
</style>
