<!-- @component Says what a file was taken for, with which earlier choices, and which columns are not kept. -->
<script lang="ts">
  import type { ImportChoice, ImportReport } from '../api/types.ts';
  import Text from '../components/Text.svelte';
  import ImportQuestion from './ImportQuestion.svelte';

  interface Props extends Pick<ImportReport, 'recognised' | 'remembered' | 'columnsLeftOut' | 'offers'> {
    answers: Map<string, ImportChoice>;
  }

  let { recognised, remembered, columnsLeftOut, offers, answers }: Props = $props();
</script>

{#if recognised}<p>Read as {recognised}.</p>{/if}
{#if columnsLeftOut.length}
  <p class="muted small">
    Left out, as they may hold card or bank details: <Text text={columnsLeftOut.join(', ')} />.
  </p>
{/if}
{#if remembered.length}<p class="muted small">As chosen before: <Text text={remembered.join(', ')} />.</p>{/if}
{#each offers as picker (picker.label)}<ImportQuestion {picker} {answers} />{/each}
