<!-- @component The model that the text in the editor names, and a way to choose another. -->
<script lang="ts">
  import Cpu from '@lucide/svelte/icons/cpu';
  import Button from '../components/Button.svelte';
  import Text from '../components/Text.svelte';
  import type { Draft } from './draft.svelte.ts';
  import { modelOf, withModel } from './model-line.ts';
  import ModelDialog from './ModelDialog.svelte';

  let { draft }: { draft: Draft } = $props();
  const model = $derived(modelOf(draft.text));
  let choosing = $state(false);
</script>

{#if model !== undefined}
  <div class="row" data-testid="agent-model">
    <Cpu size={16} class="muted" />
    <span class="grow truncate"><Text text={model || 'The default model'} /></span>
    <Button onclick={() => (choosing = true)}>Choose a model…</Button>
  </div>
  {#if choosing}
    <ModelDialog
      {model}
      onchoose={(chosen) => (draft.text = withModel(draft.text, chosen))}
      onclose={() => (choosing = false)}
    />
  {/if}
{/if}
