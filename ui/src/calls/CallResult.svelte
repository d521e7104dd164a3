<!-- @component How a call stands, or what came of it. -->
<script lang="ts">
  import type { CallDetail } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import OutputView from './OutputView.svelte';
  import { LOOKS } from './states.ts';

  let { call }: { call: CallDetail } = $props();
  const { label, tone, icon } = $derived(LOOKS[call.status]);
</script>

{#if call.status === 'pending' || call.status === 'unknown'}
  <Notice {tone} {icon}>
    {call.status === 'pending' ? 'Nothing happens until you approve it.' : 'It is not known whether this took effect.'}
    {#snippet actions()}<Button href="#/inbox/{call.approvalId}">Review</Button>{/snippet}
  </Notice>
{:else if call.status === 'running'}
  <Notice {tone} {icon}>Running…</Notice>
{:else if call.error}
  <Notice {tone} {icon} title={label}>
    <p><Text text={call.error.message} multiline /></p>
    {#if call.error.detail}<p class="mono"><Text text={call.error.detail} multiline /></p>{/if}
  </Notice>
{:else if call.output}
  <OutputView output={call.output} callId={call.id} />
{/if}
