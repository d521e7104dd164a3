<!-- @component A button that asks for files. Files that are dropped anywhere on the screen count too. -->
<script lang="ts">
  import Upload from '@lucide/svelte/icons/upload';
  import type { ComponentProps } from 'svelte';
  import Button from './Button.svelte';

  interface Props extends ComponentProps<typeof Button> {
    accept: string;
    multiple?: boolean;
    onchoose: (files: File[]) => void;
  }

  let { accept, multiple = false, onchoose, ...rest }: Props = $props();
  let input = $state<HTMLInputElement>();

  function choose({ currentTarget }: { currentTarget: HTMLInputElement }) {
    onchoose([...(currentTarget.files ?? [])]);
    // Otherwise choosing the same file again, once it is corrected, would do nothing.
    currentTarget.value = '';
  }

  function ondrop(event: DragEvent) {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    onchoose([...event.dataTransfer.files]);
  }
</script>

<svelte:window ondragover={(event) => event.preventDefault()} {ondrop} />

<Button icon={Upload} onclick={() => input?.click()} {...rest} />
<input hidden type="file" {accept} {multiple} bind:this={input} onchange={choose} />
