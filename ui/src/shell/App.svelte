<!-- @component Signs in with the code in the address, then shows the window. -->
<script lang="ts">
  import Lock from '@lucide/svelte/icons/lock';
  import { onMount } from 'svelte';
  import { api } from '../api/endpoints.ts';
  import { session } from '../api/session.svelte.ts';
  import { Task } from '../api/task.svelte.ts';
  import Empty from '../components/Empty.svelte';
  import { router } from './router.svelte.ts';
  import Shell from './Shell.svelte';

  const signIn = new Task();
  let started = $state(false);

  /** Takes the address as it was given, since the shell may already have moved on from one that names no screen. */
  async function useCode(address: string) {
    const fragment = new URLSearchParams(new URL(address).hash.slice(1));
    const code = fragment.get('code');
    if (code) {
      const to = fragment.get('to');
      router.replace(to?.startsWith('/') ? to : '/');
      await signIn.run(async () => session.begin((await api.openSession({ code })).token));
    }
    started = true;
  }

  onMount(() => useCode(location.href));
</script>

<svelte:window onhashchange={({ newURL }) => useCode(newURL)} />

{#if started && session.token}
  {#key session.token}<Shell />{/key}
{:else if started}
  <main>
    <h1 class="visually-hidden">Salver</h1>
    <Empty icon={Lock} title="This page is signed out">
      {#if signIn.error}
        {signIn.error.replaceAll('`', '')}
      {:else}
        Open Salver from its tray icon, or run <code>salver ui</code>. Requests that were waiting are kept.
      {/if}
    </Empty>
  </main>
{/if}

<style>
  main {
    display: flex;
    height: 100%;
  }
</style>
