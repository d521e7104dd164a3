<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import type { Policy, ServerView } from '../api/types.ts';
  import Badge from '../components/Badge.svelte';
  import ListRow from '../components/ListRow.svelte';
  import Switch from '../components/Switch.svelte';
  import Text from '../components/Text.svelte';
  import { toastFailure } from '../components/toasts.svelte.ts';
  import { router } from '../shell/router.svelte.ts';
  import type { Offer } from './offers.ts';

  const POLICIES: Record<Policy, string> = { allow: '', ask: 'Asks you', deny: 'Blocked' };

  let { server, offers }: { server: ServerView; offers: Offer[] } = $props();
  const turn = (on: boolean) => api.switchServer(server.id, { on }).catch(toastFailure);
</script>

<section aria-label={server.title}>
  <div class="row heading">
    <h2 class="truncate" title={server.description}>{server.title}</h2>
    <span class="grow muted small">{server.readiness.state === 'off' ? 'Off' : ''}</span>
    {#if server.readiness.state === 'notSetUp'}
      <a class="small" href="#/connections">Set up</a>
    {:else}
      <Switch label="Offer {server.title}" on={server.readiness.state === 'ready'} onchange={turn} />
    {/if}
  </div>
  <ul>
    {#each offers as { id, name, title, badge: [label, tone], tool } (id)}
      <ListRow href="#/tools/{id}" current={router.item === id}>
        <span class="row"><span class="grow truncate"><Text text={title} /></span><Badge {tone}>{label}</Badge></span>
        <span class="row muted small">
          <span class="grow truncate"><Text text={name} /></span>
          {tool && POLICIES[tool.policy]}
        </span>
      </ListRow>
    {/each}
  </ul>
</section>

<style>
  .heading {
    position: sticky;
    top: 0;
    z-index: 1;
    padding: var(--space-2) var(--space-4);
    border-bottom: 1px solid var(--line);
    background: var(--sunken);
  }
  section :global(a) {
    scroll-margin-top: var(--bar);
  }
</style>
