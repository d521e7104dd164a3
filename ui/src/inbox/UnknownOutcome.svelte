<!-- @component Asks whether a request took effect, and offers the answer where its tool has a place to look. -->
<script lang="ts">
  import RotateCw from '@lucide/svelte/icons/rotate-cw';
  import { onMount } from 'svelte';
  import { ApiFailure } from '../api/client.ts';
  import { api } from '../api/endpoints.ts';
  import { Task } from '../api/task.svelte.ts';
  import type { Approval, Evidence } from '../api/types.ts';
  import { LOOKS } from '../calls/states.ts';
  import Button from '../components/Button.svelte';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';

  let { request, onchange }: { request: Approval; onchange: () => Promise<void> } = $props();
  const [looking, resolving] = [new Task(), new Task()];
  /** It is `null` if the tool has nowhere to look. */
  let evidence = $state.raw<Evidence | null>();
  /** What the tool found, when that proves neither answer. It reports this as a conflict. */
  let doubt = $state<string>();
  const targets = $derived(request.targets.map(({ label }) => label).join(', ') || 'its target');

  function look() {
    void looking.run(async () => {
      evidence = doubt = undefined;
      try {
        evidence = await api.lookIntoApproval(request.id);
      } catch (failure) {
        if (!(failure instanceof ApiFailure && failure.error.code === 'conflict')) throw failure;
        doubt = failure.message;
      }
    });
  }
  onMount(look);

  const resolve = (happened: boolean) =>
    resolving.run(() => api.resolveApproval(request.id, { happened }).then(onchange));
</script>

{#snippet answer(happened: boolean, words: string)}
  <Button
    variant={evidence?.happened === happened ? 'primary' : 'default'}
    disabled={resolving.busy}
    onclick={() => resolve(happened)}
  >
    {words}
  </Button>
{/snippet}

<Notice tone={LOOKS.unknown.tone} icon={LOOKS.unknown.icon} title="Did this happen?">
  <p>
    Salver could not tell whether this took effect, and will not try it again. Other changes to <Text text={targets} />
    are refused until you say.
  </p>
  <p class="finding" data-testid="evidence">
    {#if evidence}
      Salver has looked: <strong><Text text={evidence.words} /></strong>
    {:else if doubt}
      Salver has looked, and cannot be sure: <strong><Text text={doubt} /></strong>
    {:else if looking.error}
      Salver could not look: <Text text={looking.error} /> Look again later, or check for yourself.
    {:else if evidence === null}
      Check for yourself, then say what you found.
    {:else}
      Looking for it…
    {/if}
  </p>
  <div class="row buttons">
    {@render answer(true, 'It happened')}
    {@render answer(false, 'It did not happen')}
    {#if evidence !== null}<Button icon={RotateCw} busy={looking.busy} onclick={look}>Look again</Button>{/if}
  </div>
</Notice>
{#if resolving.error}<Notice tone="danger"><Text text={resolving.error} /></Notice>{/if}

<style>
  .finding {
    margin-top: var(--space-2);
  }
  .buttons {
    flex-wrap: wrap;
    margin: var(--space-2) 0 var(--space-1);
  }
</style>
