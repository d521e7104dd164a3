<!-- @component Says where a description would send which keys, and asks for them, before anything is contacted. -->
<script lang="ts">
  import { api } from '../../../api/endpoints.ts';
  import { live } from '../../../api/live.svelte.ts';
  import { Task } from '../../../api/task.svelte.ts';
  import type { OrderBackend, OrderSystemForm } from '../../../api/types.ts';
  import ChooseFiles from '../../../components/ChooseFiles.svelte';
  import Notice from '../../../components/Notice.svelte';
  import Text from '../../../components/Text.svelte';
  import TextField from '../../../components/TextField.svelte';
  import AccountDialog from '../../AccountDialog.svelte';
  import type { DialogProps } from '../../accounts.ts';

  let { onsaved, onclose }: DialogProps<'order-system'> = $props();
  const stored = live(api.listSecrets, ['settings']);
  const reading = new Task();
  let chosen = $state.raw<{ text: string; backend: OrderBackend }>();
  let typed = $state<Record<string, string>>({});

  /** A key that was typed for one file must not go to the address in the next. */
  async function read([file]: File[]) {
    chosen = undefined;
    typed = {};
    const text = (await file?.text()) ?? '';
    chosen = { text, backend: await api.previewOrderSystem(text) };
  }

  function form(): OrderSystemForm {
    if (!chosen) throw new Error('Choose its file first.');
    return { text: chosen.text, keys: Object.fromEntries(Object.entries(typed).filter(([, value]) => value)) };
  }
</script>

<AccountDialog
  kind="order-system"
  title="Connect the order system"
  action="Test and connect"
  untestable=""
  {form}
  {onsaved}
  {onclose}
>
  <p><ChooseFiles accept=".toml" onchoose={(files) => reading.run(() => read(files))}>Choose its file…</ChooseFiles></p>
  {#if reading.error}<Notice tone="danger"><Text text={reading.error} /></Notice>{/if}
  {#if chosen}
    {const { backend } = $derived(chosen)}
    <p>
      Orders will be read from <strong><Text text={backend.name} /></strong>, at
      <code><Text text={backend.url} /></code>.
      {backend.refunds ? 'Each refund that you approve is sent there.' : 'Its file allows no refunds.'}
    </p>
    {#each backend.secrets as name (name)}
      {const isStored = $derived(stored.value?.some(({ id }) => id === name))}
      <TextField
        label="Key: {name}"
        hint={isStored
          ? 'You have a secret of this name. Leave this empty only if that one is meant for this address.'
          : 'It is sent to that address only. No AI app sees it.'}
        type="password"
        required={!isStored}
        bind:value={() => typed[name] ?? '', (value) => (typed[name] = value)}
      />
    {/each}
  {/if}
</AccountDialog>
