<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import Loaded from '../components/Loaded.svelte';
  import Screen from '../components/Screen.svelte';
  import { sectionOf } from './accounts.ts';
  import AccountsSection from './AccountsSection.svelte';
  import AppsSection from './AppsSection.svelte';
  import ClientsSection from './ClientsSection.svelte';
  import HostedSection from './hosted/HostedSection.svelte';
  import HostsSection from './HostsSection.svelte';
  import SecretsSection from './SecretsSection.svelte';

  const apps = live(api.listApps, ['clients']);
  const kinds = live(api.listConnectionKinds);
</script>

<Screen title="Connections">
  <Loaded query={apps}>
    {#snippet children(all)}
      <AppsSection apps={all} />
      <Loaded query={kinds}>
        {#each kinds.value ?? [] as kind (kind.id)}
          {const KindSection = $derived(sectionOf(kind.id) ?? AccountsSection)}
          <KindSection {kind} />
        {/each}
      </Loaded>
      <HostedSection />
      <HostsSection />
      <ClientsSection apps={all.filter(({ client }) => client).map(({ id }) => id)} />
      <SecretsSection />
    {/snippet}
  </Loaded>
</Screen>
