<!-- @component Fields, a button, and the call that it made, which is followed through any approval to its end. -->
<script lang="ts">
  import Play from '@lucide/svelte/icons/play';
  import { Task } from '../api/task.svelte.ts';
  import type { CallAnswer } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import Notice from '../components/Notice.svelte';
  import Section from '../components/Section.svelte';
  import Text from '../components/Text.svelte';
  import ArgumentField from './ArgumentField.svelte';
  import { argumentsOf, type FormField } from './fields.ts';
  import RunResult from './RunResult.svelte';

  interface Props {
    fields: FormField[];
    action: string;
    run: (args: Record<string, unknown>) => Promise<CallAnswer>;
  }

  let { fields, action, run }: Props = $props();
  const typed = $state<Record<string, string>>({});
  const task = new Task();
  let answer = $state.raw<CallAnswer>();

  function submit(event: SubmitEvent) {
    event.preventDefault();
    void task.run(async () => (answer = await run(argumentsOf(fields, typed))));
  }
</script>

<form class="stack" onsubmit={submit}>
  {#each fields as field (field.name)}
    <ArgumentField {field} bind:value={() => typed[field.name] ?? '', (text) => (typed[field.name] = text)} />
  {/each}
  <div><Button type="submit" variant="primary" icon={Play} busy={task.busy}>{action}</Button></div>
</form>
{#if task.error}
  <Notice tone="danger"><Text text={task.error} /></Notice>
{:else if answer}
  {const { callId, chainId } = $derived(answer)}
  <Section title="Result" level={3}>
    {#snippet actions()}<a class="small" href="#/activity/{chainId}/{callId}">Show in Activity</a>{/snippet}
    {#key callId}<RunResult {callId} />{/key}
  </Section>
{/if}
