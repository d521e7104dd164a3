<script lang="ts">
  import { liveAgents } from '../agents/agents.ts';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import type { CallStatus } from '../api/types.ts';
  import { CALL_LOOKS } from '../calls/states.ts';
  import SearchField from '../components/SearchField.svelte';
  import Select from '../components/Select.svelte';
  import type { Choice } from '../components/types.ts';
  import { revealed } from '../format/hidden.ts';
  import { getHost } from '../shell/host.ts';
  import type { Filter } from './filter.svelte.ts';

  const BUILT_IN_CALLERS = [
    { id: 'owner', title: 'You' },
    { id: 'stdio', title: 'stdio' },
  ];

  let { filter }: { filter: Filter } = $props();
  const host = getHost();
  const clients = live(api.listClients, ['clients']);
  const agents = liveAgents();
  const agentCallers = $derived((agents.value ?? []).map(({ id }) => ({ id: `agent:${id}`, title: `${id} (agent)` })));

  const orAny = <T,>(label: string, choices: Choice<T>[]) => [{ value: undefined, label }, ...choices];
  const statuses = Object.entries(CALL_LOOKS).map(([value, { label }]) => ({ value: value as CallStatus, label }));
  const callers = $derived(
    [...(clients.value ?? []), ...agentCallers, ...BUILT_IN_CALLERS].map(({ id, title }) => ({
      value: id,
      label: revealed(title),
    })),
  );
  const servers = $derived((host.servers.value ?? []).map(({ id, title }) => ({ value: id, label: title })));
</script>

<SearchField label="Search arguments and results" bind:value={filter.typed} />
<div class="row">
  <Select aria-label="Status" options={orAny('Any status', statuses)} bind:value={filter.status} />
  <Select aria-label="Caller" options={orAny('Any caller', callers)} bind:value={filter.callerId} />
  <Select aria-label="Server" options={orAny('Any server', servers)} bind:value={filter.server} />
</div>

<style>
  .row > :global(*) {
    width: 128px;
  }
</style>
