<!-- @component What a call gave back: its content, and the files that it made. -->
<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import type { Content, Output } from '../api/types.ts';
  import Text from '../components/Text.svelte';
  import { fileSize } from '../format/words.ts';
  import ExportView from './ExportView.svelte';
  import Payload from './Payload.svelte';

  let { output, callId }: { output: Output; callId: string } = $props();
  const made = live(
    () => api.listExportsOfCall(callId),
    (event) => event.type === 'call' && event.id === callId,
  );
  const spoken = (part: Content): Exclude<Content, { type: 'reply' }> =>
    part.type === 'reply' ? spoken(part.part) : part;
</script>

{#each made.value ?? [] as file (file.id)}<ExportView {file} />{/each}
{#each output.content as message, index (index)}
  {const part = $derived(spoken(message))}
  {#if message.type === 'reply'}<p class="muted small">As the assistant:</p>{/if}
  {#if 'uri' in part}<p class="muted mono"><Text text={part.uri} /></p>{/if}
  {#if 'text' in part}
    <Payload text={part.text} label="Result" />
  {:else if part.mediaType.startsWith('image/')}
    <img class="picture" src="data:{part.mediaType};base64,{part.data}" alt="Returned by the call" />
  {:else if part.mediaType.startsWith('audio/')}
    <audio controls src="data:{part.mediaType};base64,{part.data}"></audio>
  {:else}
    <p class="muted">{fileSize(Math.floor(part.data.length * 0.75))} of <Text text={part.mediaType} /></p>
  {/if}
{:else}
  <p class="muted">It returned nothing.</p>
{/each}
