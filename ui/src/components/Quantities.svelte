<!-- @component How many of each line, from none to its `most`. It belongs in a form, which checks what is typed. -->
<script lang="ts">
  import Minus from '@lucide/svelte/icons/minus';
  import Plus from '@lucide/svelte/icons/plus';
  import { revealed } from '../format/hidden.ts';
  import Button from './Button.svelte';
  import Text from './Text.svelte';

  interface Props {
    label: string;
    lines: { id: string; name: string; most: number }[];
    /** By the lines' ids. A field that is empty holds `null`. */
    chosen: Record<string, number | null>;
  }

  let { label, lines, chosen = $bindable() }: Props = $props();

  function step(id: string, by: number, most: number) {
    chosen[id] = Math.min(most, Math.max(0, Math.round(chosen[id] ?? 0) + by));
  }
</script>

<ul class="panel" aria-label={label}>
  {#each lines as { id, name, most } (id)}
    <li class="row">
      <span class="grow"><Text text={name} /></span>
      <Button
        variant="ghost"
        icon={Minus}
        aria-label="One fewer: {revealed(name)}"
        onclick={() => step(id, -1, most)}
      />
      <input
        class="control"
        type="number"
        min="0"
        max={most}
        placeholder="0"
        aria-label="How many: {revealed(name)}"
        bind:value={chosen[id]}
      />
      <Button variant="ghost" icon={Plus} aria-label="One more: {revealed(name)}" onclick={() => step(id, 1, most)} />
      <span class="muted most">of {most.toLocaleString('en')}</span>
    </li>
  {/each}
</ul>

<style>
  ul {
    flex: none;
    border-radius: var(--radius);
  }
  li {
    gap: var(--space-1);
    padding: var(--space-1) var(--space-3);
    /* Two quick clicks on a button would select the text after it. */
    -webkit-user-select: none;
    user-select: none;
  }
  li + li {
    border-top: 1px solid var(--line);
  }
  input {
    flex: none;
    width: 56px;
    text-align: center;
    appearance: textfield;
    -webkit-user-select: text;
    user-select: text;
  }
  input::-webkit-inner-spin-button {
    appearance: none;
  }
  .most {
    min-width: 5ch;
    white-space: nowrap;
  }
</style>
