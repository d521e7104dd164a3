<!-- @component The way to sign in, for an account that uses OAuth and is not signed in. -->
<script lang="ts">
  import { api } from '../../../api/endpoints.ts';
  import { Task } from '../../../api/task.svelte.ts';
  import Button from '../../../components/Button.svelte';
  import Notice from '../../../components/Notice.svelte';
  import Text from '../../../components/Text.svelte';
  import type { RowProps } from '../../accounts.ts';

  let { account }: RowProps<'mail'> = $props();
  const task = new Task();
  let url = $state<string>();

  async function signIn() {
    url = await api.beginSignIn(account.id);
    // The app's window hands every other address to the system's browser.
    if ('isTauri' in window) location.assign(url);
    else window.open(url, '_blank', 'noreferrer');
  }
</script>

{#if account.details.needsSignIn}
  <Notice tone="waiting">
    {#if task.error}
      <Text text={task.error} />
    {:else if url}
      Finish in your browser. If no page opened, <a class="link" href={url} target="_blank" rel="noreferrer">
        open it here
      </a>.
    {:else}
      Sign in with your provider, in your browser. Salver never sees that password.
    {/if}
    {#snippet actions()}
      <Button
        variant="primary"
        aria-label="Sign in to {account.name}"
        busy={task.busy}
        onclick={() => task.run(signIn)}
      >
        Sign in
      </Button>
    {/snippet}
  </Notice>
{/if}
