<!-- @component Shows a one-time code, and then who sent it. -->
<script lang="ts">
  import { onMount } from 'svelte';
  import { api } from '../../../api/endpoints.ts';
  import { Task } from '../../../api/task.svelte.ts';
  import type { PairedPerson, PhonePairing } from '../../../api/types.ts';
  import Button from '../../../components/Button.svelte';
  import { now } from '../../../components/clock.ts';
  import Dialog from '../../../components/Dialog.svelte';
  import Notice from '../../../components/Notice.svelte';
  import Text from '../../../components/Text.svelte';
  import { shortTime } from '../../../format/time.ts';
  import Snippet from '../../Snippet.svelte';

  let { people, onclose }: { people: PairedPerson[]; onclose: () => void } = $props();
  const task = new Task();
  let pairing = $state.raw<PhonePairing>();
  /** When each person had paired before the code was made. Someone may pair a second time. */
  let before = $state.raw<number[]>();
  const newcomer = $derived(before && people.find(({ pairedAt }) => !before?.includes(pairedAt)));
  const isExpired = $derived(!!pairing && now() > pairing.expiresAt);

  const begin = () =>
    task.run(async () => {
      before = people.map(({ pairedAt }) => pairedAt);
      pairing = await api.beginPairing();
    });

  onMount(begin);
</script>

<Dialog title="Pair a phone" width={500} {onclose}>
  {#if newcomer}
    <Notice tone="success">
      <strong><Text text={newcomer.name} /> is paired</strong>, with Telegram id {newcomer.id}. If that is not who you
      meant, unpair them now.
    </Notice>
  {:else if task.error}
    <Notice tone="danger"><Text text={task.error} /></Notice>
  {:else if isExpired}
    <Notice tone="waiting">The code has run out.</Notice>
  {:else if pairing}
    <p>In Telegram, search for <strong><Text text="@{pairing.bot}" /></strong>, tap Start, and send it this code:</p>
    <p class="code panel mono" data-testid="pairing-code">{pairing.code}</p>
    <Snippet label="Or open this link on the phone, and tap Start" text={pairing.link} />
    <p class="muted">
      Whoever sends the code can approve requests. It works once, until {shortTime(pairing.expiresAt)}.
    </p>
  {:else}
    <p class="muted" role="status">Asking Telegram…</p>
  {/if}
  {#snippet actions()}
    {#if !newcomer}<Button busy={task.busy} onclick={begin}>New code</Button>{/if}
    <Button variant="primary" onclick={onclose}>{newcomer ? 'Done' : 'Close'}</Button>
  {/snippet}
</Dialog>

<style>
  .code {
    padding: var(--space-4);
    font-size: 24px;
    letter-spacing: 0.08em;
    text-align: center;
    user-select: all;
  }
</style>
