<script lang="ts">
  import type { FaultKind } from '../api/types.ts';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import type { AccountTest } from './account-test.svelte.ts';

  const HEADLINES: Record<FaultKind, string> = {
    unreachable: 'the server cannot be reached',
    certificate: 'the certificate is not trusted',
    hostKey: 'its key has changed',
    wrongPassword: 'wrong user name or password',
    oauthNeeded: 'a sign-in with OAuth is needed',
    busy: 'the server is busy',
    refused: 'the server refused',
    settings: 'check the settings',
    local: 'a fault on this computer',
  };

  let { test }: { test: AccountTest } = $props();
</script>

{#if test.error || test.findings.length}
  <div class="stack" {@attach (element) => element.scrollIntoView({ block: 'nearest' })}>
    {#if test.error}<Notice tone="danger"><Text text={test.error} /></Notice>{/if}
    {#each test.findings as { part, fault, isWarning, message } (part)}
      {const title = $derived(fault ? `${part}: ${HEADLINES[fault]}` : `${part} works`)}
      <Notice tone={isWarning ? 'waiting' : fault ? 'danger' : 'success'} title={part ? title : undefined}>
        <Text text={message} />
      </Notice>
    {/each}
  </div>
{/if}
