<!-- @component The other servers in an app's config: moving them behind Salver, and back. -->
<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import { Task } from '../api/task.svelte.ts';
  import type { AppServer, AppStatus, ServersMoved } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import FormDialog from '../components/FormDialog.svelte';
  import Notice from '../components/Notice.svelte';
  import Option from '../components/Option.svelte';
  import Text from '../components/Text.svelte';
  import { count } from '../format/words.ts';

  let { status }: { status: AppStatus } = $props();
  const query = live(() => api.listAppServers(status.id));
  const returning = new Task();
  const movable = $derived(query.value?.filter(({ obstacle }) => !obstacle) ?? []);
  /** As they were when the dialog opened, so that what is moved is what was read. */
  let shown = $state<AppServer[]>();
  let left = $state<string[]>([]);
  let outcome = $state<ServersMoved>();

  async function send(move: Promise<ServersMoved>) {
    outcome = await move;
    await query.refresh();
  }

  function move() {
    const chosen = shown?.filter(({ id, obstacle }) => !obstacle && !left.includes(id)) ?? [];
    return send(
      api.moveServersIn(
        status.id,
        chosen.map(({ version }) => version),
      ),
    );
  }
</script>

{#if outcome}
  <Notice
    tone={outcome.notes.length ? 'waiting' : 'success'}
    title={outcome.moved.length ? `Moved. Now restart ${status.name}` : 'Nothing was moved'}
  >
    {#each outcome.notes as text (text)}<p><Text {text} /></p>{/each}
  </Notice>
{/if}
{#if movable.length}
  <p class="row small">
    <span class="grow">
      It also runs {count(movable.length, 'server')} of its own, without Salver's approvals or log.
    </span>
    <Button onclick={() => (shown = query.value)}>Move behind Salver…</Button>
  </p>
{/if}
{#if status.moved.length}
  <p class="row small">
    <span class="grow">Moved behind Salver: <Text text={status.moved.join(', ')} /></span>
    <Button busy={returning.busy} onclick={() => returning.run(() => send(api.moveServersBack(status.id)))}>
      Move back
    </Button>
  </p>
{/if}
{#if returning.error}<Notice tone="danger"><Text text={returning.error} /></Notice>{/if}

{#if shown}
  <FormDialog
    title="Move {status.name}'s servers behind Salver"
    action="Run and move"
    onsubmit={move}
    onclose={() => (shown = undefined)}
  >
    <p>
      Salver will run each of these as you. Those that work leave {status.name}'s config, and their keys become secrets.
      You can move them back.
      {#if status.overwrites}Quit {status.name} first.{/if}
    </p>
    <div class="servers">
      {#each shown as { id, launch, variables, obstacle } (id)}
        <Option
          description={obstacle ?? (variables.length ? `With ${variables.join(', ')}` : '')}
          disabled={!!obstacle}
          checked={!obstacle && !left.includes(id)}
          onchange={() => (left = left.includes(id) ? left.filter((other) => other !== id) : [...left, id])}
        >
          <strong><Text text={id} /></strong>
          <code><Text text={launch} /></code>
        </Option>
      {/each}
    </div>
  </FormDialog>
{/if}

<style>
  .servers code {
    display: block;
    overflow-wrap: anywhere;
  }
</style>
