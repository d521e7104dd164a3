<!-- @component The button that imports an export. A file that is dropped anywhere on the screen does the same. -->
<script lang="ts">
  import Upload from '@lucide/svelte/icons/upload';
  import Button from '../components/Button.svelte';
  import ImportDialog from './ImportDialog.svelte';

  let input = $state<HTMLInputElement>();
  let file = $state.raw<File>();

  function choose({ currentTarget }: { currentTarget: HTMLInputElement }) {
    file = currentTarget.files?.[0];
    // Otherwise choosing the same file again, once it is corrected, would do nothing.
    currentTarget.value = '';
  }

  function ondrop(event: DragEvent) {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    file = event.dataTransfer.files[0];
  }
</script>

<svelte:window ondragover={(event) => event.preventDefault()} {ondrop} />

<Button icon={Upload} data-testid="import-orders" onclick={() => input?.click()}>Import orders…</Button>
<input hidden type="file" accept=".csv,.tsv,.txt,.xlsx,.xls,.ods" bind:this={input} onchange={choose} />
{#if file}
  {#key file}<ImportDialog {file} onclose={() => (file = undefined)} />{/key}
{/if}
