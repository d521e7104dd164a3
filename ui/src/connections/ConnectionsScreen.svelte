<script lang="ts">
  import { api } from '../api/client.ts';
  import { live } from '../api/live.svelte.ts';
  import type { AppStatus } from '../api/types.ts';
  import Loaded from '../components/Loaded.svelte';
  import Screen from '../components/Screen.svelte';
  import ContactsSection from './accounts/ContactsSection.svelte';
  import MailSection from './accounts/MailSection.svelte';
  import TabletSection from './accounts/TabletSection.svelte';
  import AppsSection from './AppsSection.svelte';
  import ClientsSection from './ClientsSection.svelte';
  import HostedSection from './hosted/HostedSection.svelte';
  import OrderBackendSection from './OrderBackendSection.svelte';
  import HostsSection from './HostsSection.svelte';
  import ModelSection from './ModelSection.svelte';
  import SecretsSection from './SecretsSection.svelte';
  import VaultsSection from './VaultsSection.svelte';

  const apps = live(() => api.get<AppStatus[]>('/apps'), ['clients']);
</script>

<Screen title="Connections">
  <Loaded query={apps}>
    {#snippet children(all)}
      <AppsSection apps={all} />
      <OrderBackendSection />
      <VaultsSection />
      <MailSection />
      <ContactsSection />
      <TabletSection />
      <HostedSection />
      <ModelSection />
      <HostsSection />
      <ClientsSection apps={all.filter(({ client }) => client).map(({ id }) => id)} />
      <SecretsSection />
    {/snippet}
  </Loaded>
</Screen>
