<script lang="ts">
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import { count } from '../format/words.ts';
  import type { ModelTest } from './model-test.svelte.ts';

  let { test, model }: { test: ModelTest; model: string } = $props();
</script>

{#if test.error}
  <Notice tone="danger"><Text text={test.error} /></Notice>
{:else if test.models === null}
  <Notice tone="waiting">The server answers, but lists no models. Check the address, or run an agent to try it.</Notice>
{:else if test.models?.some(({ id }) => id === model.trim())}
  <Notice tone="success">It works, and offers {count(test.models.length, 'model')}.</Notice>
{:else if test.models}
  <Notice tone="waiting">
    It works, but <Text text={model} /> is not among its {count(test.models.length, 'model')}.
  </Notice>
{/if}
