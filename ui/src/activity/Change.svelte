<!-- @component The preview of a call's request, and who decided it. -->
<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import PreviewView from '../calls/PreviewView.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Text from '../components/Text.svelte';
  import Time from '../components/Time.svelte';
  import { traceLink } from '../overview/links.ts';

  let { id }: { id: string } = $props();
  const query = live(
    () => api.getApproval(id),
    (event) => event.type === 'approval' && event.id === id,
  );
</script>

<Loaded {query}>
  {#snippet children({ preview, asked, decidedBy, decidedAt, targets, state })}
    <p><strong><Text text={preview.title} /></strong> <span class="muted">· <Text text={preview.subject} /></span></p>
    <PreviewView blocks={preview.blocks} />
    {#if asked && decidedBy && decidedAt}
      <p class="muted small">
        <a href="#/inbox/{id}">Decided</a> by <Text text={decidedBy} /> · <Time at={decidedAt} />
      </p>
    {/if}
    {#if state === 'applied' && targets[0]}
      <p class="small"><a href={traceLink(targets[0].label)}>All changes to <Text text={targets[0].label} /></a></p>
    {/if}
  {/snippet}
</Loaded>
