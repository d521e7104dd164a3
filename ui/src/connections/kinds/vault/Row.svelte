<script lang="ts">
  import { api } from '../../../api/endpoints.ts';
  import Button from '../../../components/Button.svelte';
  import { toastFailure } from '../../../components/toasts.svelte.ts';
  import type { RowProps } from '../../accounts.ts';

  let { account }: RowProps<'vault'> = $props();
</script>

{#if !account.details.isDefault}
  <p><Button onclick={() => api.makeDefaultVault(account.id).catch(toastFailure)}>Make default</Button></p>
{/if}
