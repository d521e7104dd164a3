<!-- @component One AI app: its state, and every step from connecting it to disconnecting it. -->
<script lang="ts">
  import AppWindow from '@lucide/svelte/icons/app-window';
  import { tick } from 'svelte';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import { Task } from '../api/task.svelte.ts';
  import type { AppConnected, AppState, Proof } from '../api/types.ts';
  import Badge from '../components/Badge.svelte';
  import Button from '../components/Button.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import { toast } from '../components/toasts.svelte.ts';
  import type { Tone } from '../components/types.ts';
  import AppProjects from './AppProjects.svelte';
  import AppServers from './AppServers.svelte';
  import ClientSummary from './ClientSummary.svelte';
  import ConnectForm from './ConnectForm.svelte';
  import FormDialog from '../components/FormDialog.svelte';
  import GrantDialog from './GrantDialog.svelte';
  import OfferedServers from './OfferedServers.svelte';

  const STATES: Record<AppState, [string, Tone]> = {
    notFound: ['Not found', 'neutral'],
    found: ['Found', 'neutral'],
    connected: ['Connected', 'success'],
    needsRepair: ['Needs repair', 'waiting'],
  };

  let { app, onconnected }: { app: string; onconnected?: () => void } = $props();
  const query = live(() => api.getApp(app), ['clients', 'catalog', 'settings']);
  const testing = new Task();
  let step = $state<'connect' | 'another' | 'grant' | 'disconnect'>();
  let proof = $state<Proof>();
  let justConnected = $state<AppConnected>();
  let notes = $state<string[]>([]);
  let buttons = $state<HTMLElement>();

  /** The button that was pressed has gone, so the focus moves to the one that took its place. */
  async function endStep() {
    await query.refresh();
    step = undefined;
    await tick();
    buttons?.querySelector('button')?.focus();
  }

  async function connected(result: AppConnected) {
    [justConnected, proof, testing.error] = [result, result.proof, undefined];
    await endStep();
    if (result.proof.outcome === 'passed') onconnected?.();
  }

  async function test() {
    justConnected = proof = undefined;
    proof = await api.testApp(app);
    await query.refresh();
  }

  async function disconnect(name: string) {
    notes = (await api.disconnectApp(app, {})).notes ?? [];
    justConnected = proof = undefined;
    toast(`Disconnected ${name}.`);
    await endStep();
  }
</script>

<!-- Nothing announces that the app rewrote its config, so look again whenever the owner comes back. -->
<svelte:window onfocus={query.refresh} />

<div class="app panel stack" data-testid="app" data-app={app}>
  <Loaded {query}>
    {#snippet children(status)}
      {const { name, client, state: condition } = $derived(status)}
      {const [label, tone] = $derived(STATES[condition])}
      <div class="row heading">
        <span class="glyph"><AppWindow size={18} /></span>
        <div class="grow">
          <p class="row"><strong>{name}</strong><Badge {tone}>{label}</Badge></p>
          {#if client}
            <ClientSummary {client} most={status.mostTools} />
          {:else if condition === 'found'}
            <p class="muted small">Connect it, and it can use the servers that you choose.</p>
          {:else if condition === 'notFound'}
            <p class="muted small">Install it and open it once, or connect it now in advance.</p>
          {/if}
        </div>
        <div class="row" bind:this={buttons}>
          {#if step !== 'connect' && step !== 'another'}
            {#if condition === 'connected'}
              <Button busy={testing.busy} onclick={() => testing.run(test)}>Test</Button>
              <Button onclick={() => (step = 'grant')}>Edit access</Button>
            {:else}
              <Button variant="primary" data-testid="connect-app" onclick={() => (step = 'connect')}>
                {condition === 'needsRepair' ? 'Repair' : 'Connect'}
              </Button>
            {/if}
            {#if condition === 'connected' || condition === 'needsRepair'}
              <Button onclick={() => (step = 'disconnect')}>Disconnect</Button>
            {/if}
          {/if}
        </div>
      </div>

      {#each client ? [] : notes as text (text)}<Notice tone="waiting"><Text {text} /></Notice>{/each}
      {#if step === 'connect' || step === 'another'}
        <ConnectForm {status} another={step === 'another'} onconnected={connected} oncancel={endStep} />
      {:else if status.problem}
        <Notice tone="waiting"><Text text={status.problem} /></Notice>
      {:else if condition === 'connected'}
        {#if testing.error}
          <Notice tone="danger"><Text text={testing.error} /></Notice>
        {:else if proof?.outcome === 'failed'}
          <Notice tone="danger" title="The connection does not work">
            <Text text={proof.cause} />
            {#snippet actions()}<Button onclick={() => (step = 'connect')}>Repair</Button>{/snippet}
          </Notice>
        {:else if proof}
          {const unseenSince = $derived(justConnected && justConnected.app.client?.lastSeenAt === client?.lastSeenAt)}
          <Notice tone="success" title={unseenSince ? `Now restart ${name}` : 'The connection works'}>
            <p>Salver answered when launched as {name} launches it.</p>
            {#each justConnected?.changes ?? [] as { file, backup } (file)}
              {#if backup}<p class="small path">The old config is kept as <Text text={backup} /></p>{/if}
            {/each}
          </Notice>
        {:else if !client?.lastSeenAt}
          <Notice>{name} has not used Salver yet. Quit it fully, then open it again.</Notice>
        {/if}
        {#if client && status.offered.length}<OfferedServers {name} {client} offered={status.offered} />{/if}
        <AppServers {status} />
      {/if}
      {#if client && status.projectFile && step !== 'connect' && step !== 'another'}
        <AppProjects {status} onadd={() => (step = 'another')} />
      {/if}

      {#if step === 'grant' && client}
        <GrantDialog {name} {client} most={status.mostTools} onclose={() => (step = undefined)} />
      {:else if step === 'disconnect'}
        <FormDialog
          title="Disconnect {name}?"
          action="Disconnect"
          destructive
          onsubmit={() => disconnect(name)}
          onclose={() => (step = undefined)}
        >
          It loses access at once, and its requests that wait for you are withdrawn. Salver's entry leaves its config,
          and everything else there stays. {#if status.moved.length}The servers that you moved behind Salver go back to
            it.{/if}
          {#if status.overwrites}Quit {name} first, since it can overwrite its config while it runs.{/if}
        </FormDialog>
      {/if}
    {/snippet}
  </Loaded>
</div>

<style>
  .app {
    padding: var(--space-3) var(--space-4);
  }
  .heading {
    gap: var(--space-3);
  }
  .glyph {
    display: grid;
    padding: var(--space-2);
    border-radius: var(--radius);
    background: var(--hover);
    color: var(--text-muted);
  }
  .path {
    overflow-wrap: anywhere;
  }
</style>
