<!-- @component Adds or edits a hosted server, in two steps. Nothing is launched before its whole command was shown. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { Task } from '../../api/task.svelte.ts';
  import type { HostedKind, HostedServer } from '../../api/types.ts';
  import Button from '../../components/Button.svelte';
  import Dialog from '../../components/Dialog.svelte';
  import Facts from '../../components/Facts.svelte';
  import Notice from '../../components/Notice.svelte';
  import Option from '../../components/Option.svelte';
  import Text from '../../components/Text.svelte';
  import TextField from '../../components/TextField.svelte';
  import { Draft, words } from './draft.svelte.ts';
  import OperationPicker from './OperationPicker.svelte';
  import ValueFields from './ValueFields.svelte';

  const KINDS: { kind: HostedKind; title: string; label: string; hint: string }[] = [
    {
      kind: 'command',
      title: 'An MCP server that Salver runs',
      label: 'Command',
      hint: 'As its instructions give it. Put quotes around a path with spaces.',
    },
    { kind: 'url', title: 'An MCP server at an address', label: 'Address', hint: 'Such as https://example.com/mcp.' },
    {
      kind: 'openapi',
      title: 'An API with an OpenAPI document',
      label: 'Document',
      hint: 'Its address or its path, as JSON or YAML.',
    },
  ];

  let { server, onclose }: { server?: HostedServer; onclose: () => void } = $props();
  let draft = $state.raw(new Draft(untrack(() => server)));
  const form = $props.id();
  const task = new Task();
  let reviewing = $state(false);
  const field = $derived(KINDS.find(({ kind }) => kind === draft.kind));
  const isLast = $derived(reviewing || draft.kind === 'url');

  function back() {
    draft.leaveReview();
    reviewing = false;
  }

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    if (!reviewing && !(await task.run(() => draft.check()))) return;
    if (!isLast) reviewing = true;
    else if (await task.run(save)) onclose();
  }

  /** A server that wants a key is saved all the same, and the dialog stays open on it to ask for one. */
  async function save() {
    const saved = await draft.save();
    if (!saved.needsKey) return;
    draft = new Draft(saved);
    throw new Error(`${saved.id} is saved, but it does not work without the right key. Type its key, and save again.`);
  }
</script>

<Dialog title={draft.isNew ? 'Add a server or an API' : `Edit ${draft.id}`} width={620} {onclose}>
  <form id={form} class="stack" onsubmit={submit}>
    {#if !reviewing}
      {#if draft.isNew}
        <fieldset>
          <legend class="visually-hidden">Kind</legend>
          {#each KINDS as { kind, title } (kind)}
            <Option
              type="radio"
              name="kind"
              description=""
              checked={draft.kind === kind}
              onchange={() => (draft.kind = kind)}
            >
              {title}
            </Option>
          {/each}
        </fieldset>
        <TextField
          label="Name"
          hint="Its tools' names start with it, as in files_read_file."
          required
          bind:value={draft.id}
        />
      {/if}
      <TextField label={field?.label ?? ''} hint={field?.hint} required bind:value={draft.target} />
      <ValueFields noun={draft.kind === 'command' ? 'variable' : 'header'} bind:values={draft.values} />
    {:else if draft.kind === 'openapi'}
      <TextField
        label="The API's address"
        hint="Every request goes here, with the keys below."
        required
        bind:value={draft.baseUrl}
      />
      <ValueFields noun="header" bind:values={draft.values} />
      <OperationPicker operations={draft.outline?.operations ?? []} bind:ticked={draft.operations} />
    {:else}
      <Notice tone="waiting" title="This runs on your computer, as you">
        It can read and change whatever you can. Go on only if you trust where it came from.
      </Notice>
      <Facts>
        {#each words(draft.target) as text, index (index)}
          <dt>{index ? `Argument ${index}` : 'Program'}</dt>
          <dd><code><Text {text} /></code></dd>
        {/each}
        {#each draft.values.filter(({ name }) => name) as value (value)}
          <dt>Variable</dt>
          <dd><code><Text text="{value.name}={value.secret ? '(secret)' : value.text}" /></code></dd>
        {/each}
      </Facts>
    {/if}
    {#if task.error}<Notice tone="danger"><Text text={task.error} /></Notice>{/if}
  </form>
  {#snippet actions()}
    <Button onclick={reviewing ? back : onclose}>{reviewing ? 'Back' : 'Cancel'}</Button>
    <Button type="submit" {form} variant="primary" busy={task.busy}>
      {#if !isLast}Next{:else if draft.kind === 'command'}Run it{:else}Save{/if}
    </Button>
  {/snippet}
</Dialog>
