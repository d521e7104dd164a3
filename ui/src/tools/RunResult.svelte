<script lang="ts">
  import CallResult from '../calls/CallResult.svelte';
  import { liveCall } from '../calls/live.ts';
  import Loaded from '../components/Loaded.svelte';

  let { callId }: { callId: string } = $props();
  const query = liveCall(() => callId);
</script>

<div class="stack" data-testid="result">
  <Loaded {query}>
    {#snippet children(call)}<CallResult {call} />{/snippet}
  </Loaded>
</div>
