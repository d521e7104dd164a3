<!-- @component What every kind's dialog shares: testing its form, showing the findings, and saving it. -->
<script lang="ts" generics="K extends Kind">
  import type { Snippet } from 'svelte';
  import { api } from '../api/endpoints.ts';
  import Button from '../components/Button.svelte';
  import FormDialog from '../components/FormDialog.svelte';
  import { AccountTest } from './account-test.svelte.ts';
  import type { DialogProps, FormOf, Kind } from './accounts.ts';
  import Findings from './Findings.svelte';

  interface Props extends Pick<DialogProps<K>, 'onsaved' | 'onclose'> {
    kind: K;
    title: string;
    action?: string;
    width?: number;
    /** It throws, in words for the owner, when what was typed cannot be sent as it is. */
    form: () => FormOf<K>;
    /** Given by a dialog that uses the findings itself. */
    test?: AccountTest;
    /** Shown in place of the Test button. Empty shows nothing. */
    untestable?: string;
    children: Snippet;
    /** Shown after the findings. */
    footer?: Snippet;
  }

  let {
    kind,
    title,
    action = 'Save',
    width,
    form,
    test = new AccountTest(),
    untestable,
    onsaved,
    onclose,
    children,
    footer,
  }: Props = $props();

  let dialog = $state<ReturnType<typeof FormDialog>>();

  export function check(): Promise<boolean> {
    dialog?.clearError();
    return test.of(() => api.testAccount(kind, form()));
  }

  async function save() {
    test.clear();
    const findings = await api.saveAccount(kind, form());
    onsaved?.(findings);
  }
</script>

<FormDialog bind:this={dialog} {title} {action} {width} onsubmit={save} {onclose}>
  <div class="stack" oninput={() => test.clear()}>{@render children()}</div>
  {#if untestable === undefined}
    <p><Button busy={test.busy} onclick={check}>Test</Button></p>
  {:else if untestable}
    <p class="muted">{untestable}</p>
  {/if}
  <Findings {test} />
  {@render footer?.()}
</FormDialog>
