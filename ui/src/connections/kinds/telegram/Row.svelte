<!-- @component Who is paired with the bot, and the ways to change that. -->
<script lang="ts">
  import Smartphone from '@lucide/svelte/icons/smartphone';
  import { api } from '../../../api/endpoints.ts';
  import type { PairedPerson } from '../../../api/types.ts';
  import Button from '../../../components/Button.svelte';
  import FormDialog from '../../../components/FormDialog.svelte';
  import Notice from '../../../components/Notice.svelte';
  import Text from '../../../components/Text.svelte';
  import Time from '../../../components/Time.svelte';
  import type { RowProps } from '../../accounts.ts';
  import PairDialog from './PairDialog.svelte';

  let { account }: RowProps<'telegram'> = $props();
  const { people, problem } = $derived(account.details);
  let pairing = $state(false);
  let unpairing = $state.raw<PairedPerson>();
</script>

{#snippet pair(variant: 'default' | 'primary')}
  <Button {variant} icon={Smartphone} onclick={() => (pairing = true)}>Pair a phone</Button>
{/snippet}

{#if problem}<Notice tone="waiting"><Text text={problem} /></Notice>{/if}
{#if people.length}
  <ul class="stack" aria-label="Paired people">
    {#each people as person (person.id)}
      <li class="row">
        <div class="grow">
          <Text text={person.name} />
          <p class="muted small">
            {#if person.username}<Text text="@{person.username}" /> ·{/if}
            Telegram id {person.id} · paired <Time at={person.pairedAt} />
          </p>
          {#if person.problem}<Notice tone="waiting">Gets no cards. <Text text={person.problem} /></Notice>{/if}
        </div>
        <Button aria-label="Unpair {person.name}" onclick={() => (unpairing = person)}>Unpair</Button>
      </li>
    {/each}
  </ul>
  <div class="row">
    <p class="grow muted small">Cards are sent, and taps count, only while this computer is awake and Salver runs.</p>
    {@render pair('default')}
  </div>
{:else}
  <Notice>
    Nobody is paired yet, so no card is sent.
    {#snippet actions()}{@render pair('primary')}{/snippet}
  </Notice>
{/if}

{#if pairing}<PairDialog {people} onclose={() => (pairing = false)} />{/if}
{#if unpairing}
  {const who = $derived(String(unpairing.id))}
  <FormDialog
    title="Unpair {unpairing.name}?"
    action="Unpair"
    destructive
    onsubmit={() => api.unpair({ who })}
    onclose={() => (unpairing = undefined)}
  >
    Their buttons stop working at once, and they get no more cards. The requests stay in the Inbox.
  </FormDialog>
{/if}
