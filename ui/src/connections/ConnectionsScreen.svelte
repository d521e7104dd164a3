<script lang="ts">
  import { api } from '../api/client.ts';
  import { live } from '../api/live.svelte.ts';
  import type { AppStatus } from '../api/types.ts';
  import Loaded from '../components/Loaded.svelte';
  import Screen from '../components/Screen.svelte';
  import Section from '../components/Section.svelte';
  import ContactsSection from './accounts/ContactsSection.svelte';
  import MailSection from './accounts/MailSection.svelte';
  import TabletSection from './accounts/TabletSection.svelte';
  import ClientsSection from './ClientsSection.svelte';
  import ConnectApp from './ConnectApp.svelte';
  import HostsSection from './HostsSection.svelte';
  import ModelSection from './ModelSection.svelte';
  import SecretsSection from './SecretsSection.svelte';
  import VaultsSection from './VaultsSection.svelte';

  const apps = live(async () => (await api.get<AppStatus[]>('/apps')).map((app) => app.id));
</script>

<Screen title="Connections">
  <Loaded query={apps}>
    {#snippet children(ids)}
      <Section title="AI apps">
        {#each ids as app (app)}<ConnectApp {app} />{/each}
      </Section>
      <VaultsSection />
      <MailSection />
      <ContactsSection />
      <TabletSection />
      <ModelSection />
      <HostsSection />
      <ClientsSection apps={ids} />
      <SecretsSection />
    {/snippet}
  </Loaded>
</Screen>
