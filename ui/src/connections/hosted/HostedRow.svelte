<script lang="ts">
  import { api } from '../../api/endpoints.ts';
  import { Task } from '../../api/task.svelte.ts';
  import type { HostedServer, HostedState } from '../../api/types.ts';
  import Badge from '../../components/Badge.svelte';
  import Button from '../../components/Button.svelte';
  import FormDialog from '../../components/FormDialog.svelte';
  import Notice from '../../components/Notice.svelte';
  import Text from '../../components/Text.svelte';
  import type { Tone } from '../../components/types.ts';
  import { count } from '../../format/words.ts';
  import HeldDialog from './HeldDialog.svelte';
  import HostedDialog from './HostedDialog.svelte';
  import LogDialog from './LogDialog.svelte';

  const STATES: Record<HostedState, [string, Tone]> = {
    idle: ['Ready', 'neutral'],
    starting: ['Starting', 'accent'],
    running: ['Running', 'success'],
    failed: ['Not working', 'danger'],
    off: ['Switched off', 'neutral'],
  };

  let { server }: { server: HostedServer } = $props();
  const { id, kind, held } = $derived(server);
  const [label, tone] = $derived(STATES[server.state]);
  const restart = $derived(kind === 'openapi' ? 'Reload' : 'Restart');
  const restarting = new Task();
  let step = $state<'edit' | 'log' | 'held' | 'remove'>();
  const onclose = () => (step = undefined);
</script>

<li class="stack server">
  <div class="row">
    <div class="grow">
      <p class="row"><strong><Text text={server.title} /></strong><Badge {tone}>{label}</Badge></p>
      <p class="muted small">{count(server.tools, 'tool')} · <code><Text text={server.launch ?? ''} /></code></p>
    </div>
    {#if kind === 'command'}<Button aria-label="Log of {id}" onclick={() => (step = 'log')}>Log</Button>{/if}
    {#if kind}
      <Button
        aria-label="{restart} {id}"
        busy={restarting.busy}
        onclick={() => restarting.run(() => api.restartHosted(id))}
      >
        {restart}
      </Button>
      <Button aria-label="Edit {id}" onclick={() => (step = 'edit')}>Edit</Button>
    {/if}
    <Button aria-label="Remove {id}" onclick={() => (step = 'remove')}>Remove</Button>
  </div>
  {#if restarting.error ?? server.problem}
    <Notice tone="danger"><Text text={restarting.error ?? server.problem ?? ''} /></Notice>
  {/if}
  {#if held.length}
    <Notice tone="waiting">
      It has changed since you added it. Held until you have looked: <Text
        text={held.map(({ diff }) => diff.label).join(', ')}
      />
      {#snippet actions()}<Button onclick={() => (step = 'held')}>See the changes</Button>{/snippet}
    </Notice>
  {/if}
  {#each server.notes as text, index (index)}<p class="muted small"><Text {text} /></p>{/each}

  {#if step === 'edit'}
    <HostedDialog {server} {onclose} />
  {:else if step === 'log'}
    <LogDialog server={id} {onclose} />
  {:else if step === 'held'}
    <HeldDialog server={id} {held} {onclose} />
  {:else if step === 'remove'}
    <FormDialog title="Remove {id}?" action="Remove" destructive onsubmit={() => api.removeHosted(id)} {onclose}>
      Every app and agent loses its tools, and the keys that were stored for it are deleted. Its calls stay in Activity.
    </FormDialog>
  {/if}
</li>

<style>
  .server {
    gap: var(--space-2);
    overflow-wrap: anywhere;
  }
</style>
