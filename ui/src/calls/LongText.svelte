<!-- @component Text of any length. Past `limit` characters, the rest is one click away. -->
<script lang="ts">
  import Text from '../components/Text.svelte';
  import { count } from '../format/words.ts';

  let { text, limit = 4000 }: { text: string; limit?: number } = $props();
  let whole = $state(false);
</script>

{#if whole || text.length <= limit}
  <Text {text} multiline />
{:else}
  <Text text={text.slice(0, limit).replace(/[\uD800-\uDBFF]$/, '')} multiline />…
  <button class="link" onclick={() => (whole = true)}>Show all {count(text.length, 'character')}</button>
{/if}
