<!-- @component A dialog that does one thing. When that fails, it stays open and says why. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import { Task } from '../api/task.svelte.ts';
  import Button from './Button.svelte';
  import Dialog from './Dialog.svelte';
  import Notice from './Notice.svelte';
  import Text from './Text.svelte';

  interface Props {
    title: string;
    action: string;
    dismiss?: string;
    destructive?: boolean;
    width?: number;
    onsubmit: () => Promise<unknown>;
    onclose: () => void;
    children: Snippet;
  }

  let { title, action, dismiss = 'Cancel', destructive = false, width, onsubmit, onclose, children }: Props = $props();
  const form = $props.id();
  const task = new Task();

  export function clearError(): void {
    task.error = undefined;
  }

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    if (await task.run(onsubmit)) onclose();
  }
</script>

<Dialog {title} {width} {onclose}>
  <form id={form} class="stack" onsubmit={submit}>
    {@render children()}
    {#if task.error}<Notice tone="danger"><Text text={task.error} /></Notice>{/if}
  </form>
  {#snippet actions()}
    <Button onclick={onclose}>{dismiss}</Button>
    <Button type="submit" {form} variant={destructive ? 'danger' : 'primary'} busy={task.busy}>
      {action}
    </Button>
  {/snippet}
</Dialog>

<style>
  form {
    overflow-wrap: anywhere;
  }
</style>
