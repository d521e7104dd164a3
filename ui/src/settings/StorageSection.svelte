<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import { Task } from '../api/task.svelte.ts';
  import type { Backup } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import Rows from '../components/Rows.svelte';
  import Section from '../components/Section.svelte';
  import { toastFailure } from '../components/toasts.svelte.ts';
  import { fileSize } from '../format/words.ts';
  import PurgeDialog from './PurgeDialog.svelte';
  import Setting from './Setting.svelte';

  const backingUp = new Task();
  let made = $state.raw<Backup | null>();
  let purging = $state(false);

  const backUp = () => backingUp.run(() => api.backUp({}).then((backup) => (made = backup), toastFailure));
</script>

<Section title="Your data">
  <Rows label="Your data">
    <Setting
      label="Backup"
      hint={made
        ? `Saved ${fileSize(made.bytes)} as ${made.path}`
        : 'Settings, orders, activity, agents and exports in one file. It holds no passwords.'}
    >
      <Button busy={backingUp.busy} onclick={backUp}>Back up…</Button>
    </Setting>
    <Setting label="Forget a customer" hint="Deletes the calls and exports that mention them. Their orders stay.">
      <Button onclick={() => (purging = true)}>Purge…</Button>
    </Setting>
  </Rows>
</Section>
{#if purging}<PurgeDialog onclose={() => (purging = false)} />{/if}
