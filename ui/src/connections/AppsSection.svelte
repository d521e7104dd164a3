<!-- @component The apps that are on this computer. The others are one click away. -->
<script lang="ts">
  import type { AppStatus } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import Disclosure from '../components/Disclosure.svelte';
  import Section from '../components/Section.svelte';
  import ConnectApp from './ConnectApp.svelte';

  let { apps }: { apps: AppStatus[] } = $props();
  /** One that has been shown stays, so that disconnecting it does not take its card away. */
  const seen: string[] = [];
  let asked = $state<string[]>([]);
  const shown = $derived.by(() => {
    seen.push(...apps.filter((app, index) => !index || app.state !== 'notFound').map(({ id }) => id));
    return apps.filter(({ id }) => seen.includes(id) || asked.includes(id));
  });
  const absent = $derived(apps.filter((app) => !shown.includes(app)));
</script>

<Section title="AI apps">
  {#each shown as { id } (id)}<ConnectApp app={id} />{/each}
  {#if absent.length}
    <Disclosure label="Apps that were not found here">
      <div class="row absent">
        {#each absent as { id, name } (id)}<Button onclick={() => asked.push(id)}>{name}</Button>{/each}
      </div>
    </Disclosure>
  {/if}
</Section>

<style>
  .absent {
    flex-wrap: wrap;
  }
</style>
