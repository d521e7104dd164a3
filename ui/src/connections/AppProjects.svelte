<!-- @component The projects in whose own configs an app is connected. -->
<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import type { AppStatus } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import Text from '../components/Text.svelte';
  import { toastFailure } from '../components/toasts.svelte.ts';

  let { status, onadd }: { status: AppStatus; onadd: () => void } = $props();
  const remove = (project: string) => api.disconnectApp(status.id, { project }).catch(toastFailure);
</script>

{#each status.projects as project (project)}
  <p class="row small">
    <span class="grow">In the project <code><Text text={project} /></code></span>
    <Button aria-label="Disconnect {project}" onclick={() => remove(project)}>Disconnect project</Button>
  </p>
{/each}
<p class="small"><button class="link" onclick={onadd}>Connect it in a project…</button></p>
