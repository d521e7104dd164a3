<script lang="ts">
  import { groupDigits } from '../format/money.ts';
  import Text from './Text.svelte';

  /** `amount` is a decimal string, such as "399.00". */
  let { amount, currency }: { amount: string; currency?: string | null } = $props();
</script>

<span class="money">
  {groupDigits(amount)}{#if currency}&nbsp;<span class="muted"><Text text={currency} /></span>{/if}
</span>

<style>
  .money {
    white-space: nowrap;
  }
</style>
