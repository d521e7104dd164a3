<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import { stringifyJson } from '../api/json.ts';
  import { live } from '../api/live.svelte.ts';
  import OutputView from '../calls/OutputView.svelte';
  import PreviewView from '../calls/PreviewView.svelte';
  import { LOOKS } from '../calls/states.ts';
  import Badge from '../components/Badge.svelte';
  import Disclosure from '../components/Disclosure.svelte';
  import Facts from '../components/Facts.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Pane from '../components/Pane.svelte';
  import Text from '../components/Text.svelte';
  import Time from '../components/Time.svelte';
  import Cautions from './Cautions.svelte';
  import Decision from './Decision.svelte';
  import LeadUp from './LeadUp.svelte';
  import Outcome from './Outcome.svelte';
  import UnknownOutcome from './UnknownOutcome.svelte';

  let { id, next }: { id: string; next?: string } = $props();
  // Any request's news can add or remove an overlap here.
  const query = live(() => api.getApproval(id), ['approval']);
</script>

<Loaded {query}>
  {#snippet children(request)}
    {const { preview, state, output } = $derived(request)}
    <article data-testid="approval-card">
      <Pane title={preview.title}>
        {#snippet subtitle()}<Text text={preview.subject} />{/snippet}
        {#snippet aside()}<Badge tone={LOOKS[state].tone}>{LOOKS[state].label}</Badge>{/snippet}
        {#if state === 'pending'}
          <Cautions {request} />
        {:else if state === 'unknown'}
          {#key request.id}<UnknownOutcome {request} onchange={query.refresh} />{/key}
        {:else}
          <Outcome {request} {state} />
        {/if}
        <PreviewView blocks={preview.blocks} isPast={state !== 'pending'} />
        <div class="about">
          <Facts>
            <dt>Asked by</dt>
            <dd><Text text={request.caller.name} /> <span class="muted">· <Time at={request.createdAt} /></span></dd>
            {#if state === 'pending'}
              <dt>Expires</dt>
              <dd><Time at={request.expiresAt} /></dd>
            {/if}
            {#if Object.keys(request.grounds.edits).length}
              <dt>You edited</dt>
              <dd>
                {request.editable.flatMap(({ name, label }) => (name in request.grounds.edits ? label : [])).join(', ')}
              </dd>
            {/if}
            <dt>Undo</dt>
            <dd>{request.undoable ? 'Can be undone, in Activity' : 'Cannot be undone'}</dd>
          </Facts>
        </div>
        <LeadUp {request} />
        <div>
          {#if output}
            <Disclosure label="Result">
              <div class="stack"><OutputView {output} callId={request.callId} /></div>
            </Disclosure>
          {/if}
          <Disclosure label="Raw arguments">
            <p class="raw panel mono">
              <Text text="{request.tool} {stringifyJson(request.arguments, 2)}" multiline />
            </p>
          </Disclosure>
        </div>
      </Pane>
      <Decision {request} {next} onchange={query.refresh} />
    </article>
  {/snippet}
</Loaded>

<style>
  article {
    display: flex;
    flex: 1;
    flex-direction: column;
    min-height: 0;
  }
  .about {
    --label-width: 112px;
    padding: 0 calc(var(--space-4) + 1px);
  }
  .raw {
    padding: var(--space-2) var(--space-3);
    background: var(--sunken);
  }
</style>
