<script lang="ts">
  import TextField from '../../../components/TextField.svelte';
  import type { Choice } from '../../../components/types.ts';
  import Choose from '../../Choose.svelte';
  import type { ServerDraft } from './mail-draft.svelte.ts';

  const SECURITY: Choice<ServerDraft['security']>[] = [
    { value: '', label: 'As the port has it' },
    { value: 'tls', label: 'TLS' },
    { value: 'starttls', label: 'STARTTLS' },
    { value: 'none', label: 'None (this computer)' },
  ];

  let { protocol, server = $bindable() }: { protocol: 'IMAP' | 'SMTP'; server: ServerDraft } = $props();
</script>

<div class="server">
  <TextField label="{protocol} server" bind:value={server.host} />
  <TextField
    label="{protocol} port"
    inputmode="numeric"
    placeholder={protocol === 'IMAP' ? '993' : '465'}
    bind:value={server.port}
  />
  <Choose label="{protocol} security" options={SECURITY} bind:value={server.security} />
</div>

<style>
  .server {
    display: grid;
    grid-template-columns: minmax(0, 1fr) 80px 152px;
    gap: var(--space-2);
  }
</style>
