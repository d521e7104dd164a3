<!-- @component How a server's tools have changed. They stay held until the owner accepts what is shown here. -->
<script lang="ts">
  import { api } from '../../api/endpoints.ts';
  import { Task } from '../../api/task.svelte.ts';
  import type { Acceptance, HeldTool } from '../../api/types.ts';
  import DiffView from '../../calls/DiffView.svelte';
  import Button from '../../components/Button.svelte';
  import Dialog from '../../components/Dialog.svelte';
  import Notice from '../../components/Notice.svelte';
  import Text from '../../components/Text.svelte';
  import { untrack } from 'svelte';

  let { server, held, onclose }: { server: string; held: HeldTool[]; onclose: () => void } = $props();
  const task = new Task();
  // As they were when it opened: a later change must not slide under the click.
  let left = $state.raw(untrack(() => held));

  async function accept(tools: HeldTool[]) {
    for (const tool of tools) {
      const acceptance: Acceptance = { id: tool.id, version: tool.version };
      await api.acceptHeldTool(server, acceptance);
      left = left.filter((other) => other !== tool);
    }
    if (!left.length) onclose();
  }
</script>

<Dialog title="What {server} has changed" width={760} {onclose}>
  <p>
    A model does what a description tells it to. Look for new instructions, and for a tool that now claims to be
    read-only, since that one would run without asking you.
  </p>
  {#each left as tool (tool.id)}
    <DiffView diff={tool.diff} />
    {#if left.length > 1}
      <div>
        <Button aria-label="Accept {tool.diff.label}" onclick={() => task.run(() => accept([tool]))}>
          Accept this {tool.isNew ? 'new tool' : 'change'}
        </Button>
      </div>
    {/if}
  {/each}
  {#if task.error}<Notice tone="danger"><Text text={task.error} /></Notice>{/if}
  {#snippet actions()}
    <Button onclick={onclose}>Keep held</Button>
    <Button variant="primary" busy={task.busy} onclick={() => task.run(() => accept(left))}>
      {left.length > 1 ? 'Accept all' : 'Accept'}
    </Button>
  {/snippet}
</Dialog>
