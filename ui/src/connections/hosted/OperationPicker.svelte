<script lang="ts">
  import type { OperationOutline } from '../../api/types.ts';
  import Badge from '../../components/Badge.svelte';
  import Button from '../../components/Button.svelte';
  import Option from '../../components/Option.svelte';
  import SearchField from '../../components/SearchField.svelte';
  import Text from '../../components/Text.svelte';
  import { matches } from '../../format/words.ts';

  let { operations, ticked = $bindable() }: { operations: OperationOutline[]; ticked: string[] } = $props();
  let search = $state('');
  const shown = $derived(operations.filter(({ id, route, summary }) => matches(search, id, route, summary)));

  /** Sets those that are shown, and leaves the rest. */
  function tick(wanted: (operation: OperationOutline) => boolean) {
    const others = ticked.filter((id) => !shown.some((operation) => operation.id === id));
    ticked = [...others, ...shown.filter((it) => !it.obstacle && wanted(it)).map(({ id }) => id)];
  }
</script>

<fieldset>
  <legend><strong>Operations: {ticked.length} of {operations.length}</strong></legend>
  <div class="row">
    <SearchField label="Find an operation" bind:value={search} />
    <Button onclick={() => tick(() => true)}>All</Button>
    <Button onclick={() => tick(({ onlyReads }) => onlyReads)}>Reads only</Button>
    <Button onclick={() => tick(() => false)}>None</Button>
  </div>
  {#each shown as { id, route, summary, onlyReads, obstacle } (id)}
    <Option
      description={obstacle ?? summary}
      disabled={!!obstacle}
      checked={ticked.includes(id)}
      onchange={() => (ticked = ticked.includes(id) ? ticked.filter((other) => other !== id) : [...ticked, id])}
    >
      <code><Text text={route} /></code>
      {#if !onlyReads && !obstacle}<Badge tone="waiting">Asks you</Badge>{/if}
    </Option>
  {/each}
</fieldset>
