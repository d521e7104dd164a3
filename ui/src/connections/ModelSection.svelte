<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import { api } from '../api/client.ts';
  import { live } from '../api/live.svelte.ts';
  import type { ModelAccount } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Rows from '../components/Rows.svelte';
  import Section from '../components/Section.svelte';
  import Text from '../components/Text.svelte';
  import { dollars } from '../format/money.ts';
  import { ModelTest } from './model-test.svelte.ts';
  import ModelDialog from './ModelDialog.svelte';
  import ModelTestResult from './ModelTestResult.svelte';

  const query = live(() => api.get<ModelAccount>('/model'), ['settings']);
  const test = new ModelTest();
  let editing = $state(false);

  function edit() {
    test.clear();
    editing = true;
  }
</script>

<Section title="Model for agents">
  {#snippet actions()}
    {#if query.value && !query.value.isSetUp}<Button icon={Plus} onclick={edit}>Add model</Button>{/if}
  {/snippet}
  <Loaded {query}>
    {#snippet children({ isSetUp, baseUrl, model, price, isPriceAssumed })}
      <Rows label="Model for agents">
        {#if isSetUp}
          <li class="stack">
            <div class="row">
              <div class="grow">
                <strong><Text text={model} /></strong>
                <p class="muted small">
                  <Text text={baseUrl} /> ·
                  {#if isPriceAssumed}Unpriced, so counted at the dearest known:{/if}
                  {price
                    ? `${dollars(price.input)} in and ${dollars(price.output)} out for a million tokens`
                    : 'Unpriced'}
                </p>
              </div>
              <Button aria-label="Test the model" busy={test.busy} onclick={() => test.of({ baseUrl, model })}>
                Test
              </Button>
              <Button aria-label="Edit the model" onclick={edit}>Edit</Button>
            </div>
            <ModelTestResult {test} {model} />
          </li>
        {:else}
          <li class="muted">None yet. Only agents need one: an Anthropic key, or a compatible server of your own.</li>
        {/if}
      </Rows>
    {/snippet}
  </Loaded>
</Section>
{#if editing && query.value}<ModelDialog account={query.value} onclose={() => (editing = false)} />{/if}
