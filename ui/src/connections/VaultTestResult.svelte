<script lang="ts">
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import { count } from '../format/words.ts';
  import type { VaultTest } from './vault-test.svelte.ts';

  let { test }: { test: VaultTest } = $props();
</script>

{#if test.error}
  <Notice tone="danger"><Text text={test.error} /></Notice>
{:else if test.findings}
  {const { folder, notes, isObsidian, history } = $derived(test.findings)}
  <Notice tone={notes ? 'success' : 'waiting'} title="Found {count(notes, 'note')}">
    <p><Text text={folder} /></p>
    {#if !isObsidian}<p>Obsidian has not opened this folder. AI apps would reach every file in it.</p>{/if}
    <p><Text text={history} /></p>
  </Notice>
{/if}
