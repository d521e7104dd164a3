<!-- @component The notifications that AI apps and agents have set for later. -->
<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import Button from '../components/Button.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Rows from '../components/Rows.svelte';
  import Section from '../components/Section.svelte';
  import Text from '../components/Text.svelte';
  import { toastFailure } from '../components/toasts.svelte.ts';
  import { weekdayTime } from '../format/time.ts';

  const query = live(api.listReminders, (event) => event.type === 'data' && event.server === 'system');
</script>

<Section title="Reminders">
  <Loaded {query}>
    {#snippet children(reminders)}
      <Rows label="Reminders">
        {#each reminders as { id, title, body, at, callerName } (id)}
          <li class="row">
            <div class="grow">
              <strong><Text text={title} /></strong>
              <p><Text text={body} /></p>
              <p class="muted small">{weekdayTime(at)} · set by <Text text={callerName} /></p>
            </div>
            <Button aria-label="Cancel the reminder {title}" onclick={() => api.cancelReminder(id).catch(toastFailure)}>
              Cancel
            </Button>
          </li>
        {:else}
          <li class="muted">None is waiting. Ask an AI app to remind you of something, and it is listed here.</li>
        {/each}
      </Rows>
    {/snippet}
  </Loaded>
</Section>
