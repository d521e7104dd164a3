<script lang="ts">
  import { api } from '../api/client.ts';
  import type { Vault } from '../api/types.ts';
  import Badge from '../components/Badge.svelte';
  import Button from '../components/Button.svelte';
  import FormDialog from '../components/FormDialog.svelte';
  import Text from '../components/Text.svelte';
  import { toastFailure } from '../components/toasts.svelte.ts';
  import { VaultTest } from './vault-test.svelte.ts';
  import VaultTestResult from './VaultTestResult.svelte';

  let { vault, rank }: { vault: Vault; rank: 'only' | 'default' | 'other' } = $props();
  const test = new VaultTest();
  let removing = $state(false);
  const name = $derived(vault.isSample ? 'Sample vault' : vault.id);
</script>

<li class="stack">
  <div class="row">
    <p class="grow">
      <strong><Text text={name} /></strong>
      {#if rank === 'default'}<Badge tone="accent">Default</Badge>{/if}
    </p>
    {#if rank === 'other'}
      <Button onclick={() => api.post('/vaults/default', { path: vault.id }).catch(toastFailure)}>Make default</Button>
    {/if}
    <Button aria-label="Test {name}" busy={test.busy} onclick={() => test.of(vault.id)}>Test</Button>
    <Button aria-label="Remove {name}" onclick={() => (removing = true)}>Remove</Button>
  </div>
  <VaultTestResult {test} />
  {#if removing}
    <FormDialog
      title="Remove {name}?"
      action="Remove"
      destructive
      onsubmit={() => api.delete('/vaults', { path: vault.id })}
      onclose={() => (removing = false)}
    >
      No AI app can reach it any more.
      {vault.isSample ? 'Its files are deleted, unless any has changed.' : 'Your notes stay where they are.'}
    </FormDialog>
  {/if}
</li>
