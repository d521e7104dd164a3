<!-- @component The button that imports an export of orders. -->
<script lang="ts">
  import ChooseFiles from '../components/ChooseFiles.svelte';
  import ImportDialog from './ImportDialog.svelte';

  let file = $state.raw<File>();
</script>

<ChooseFiles accept=".csv,.tsv,.txt,.xlsx,.xls,.ods" data-testid="import-orders" onchoose={(files) => ([file] = files)}>
  Import orders…
</ChooseFiles>
{#if file}
  {#key file}<ImportDialog {file} onclose={() => (file = undefined)} />{/key}
{/if}
