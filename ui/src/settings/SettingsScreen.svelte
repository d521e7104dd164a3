<script lang="ts">
  import AgentSettings from '../agents/AgentSettings.svelte';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import type { Theme } from '../api/types.ts';
  import Loaded from '../components/Loaded.svelte';
  import Rows from '../components/Rows.svelte';
  import Screen from '../components/Screen.svelte';
  import Section from '../components/Section.svelte';
  import SavedSelect from '../components/SavedSelect.svelte';
  import Switch from '../components/Switch.svelte';
  import Text from '../components/Text.svelte';
  import { toastFailure } from '../components/toasts.svelte.ts';
  import type { Choice } from '../components/types.ts';
  import { count } from '../format/words.ts';
  import RulesSection from '../rules/RulesSection.svelte';
  import { getHost } from '../shell/host.ts';
  import RemindersSection from './RemindersSection.svelte';
  import Setting from './Setting.svelte';
  import StorageSection from './StorageSection.svelte';

  type Figure = 'holdSeconds' | 'expireHours' | 'distrustMinutes' | 'keepDays' | 'maxMegabytes';

  const THEMES: Choice<Theme>[] = [
    { value: 'system', label: 'Follow the system' },
    { value: 'light', label: 'Light' },
    { value: 'dark', label: 'Dark' },
  ];
  const FIGURES: Record<Figure, { usual: number[]; name: (value: number) => string }> = {
    holdSeconds: { usual: [0, 15, 30, 45, 120], name: (seconds) => count(seconds, 'second') },
    expireHours: {
      usual: [1, 8, 24, 72, 168],
      name: (hours) => (hours % 24 ? count(hours, 'hour') : count(hours / 24, 'day')),
    },
    distrustMinutes: { usual: [5, 30, 120, 480], name: (minutes) => count(minutes, 'minute') },
    keepDays: { usual: [0, 7, 30, 90, 365], name: (days) => (days ? count(days, 'day') : 'For ever') },
    maxMegabytes: {
      usual: [0, 512, 4096, 16_384],
      name: (size) => (size ? `${size.toLocaleString('en')} MB` : 'No limit'),
    },
  };

  const host = getHost();
  const desktop = live(api.getDesktop);
</script>

{#snippet figure(label: string, hint: string, key: Figure, current: number)}
  {const { usual, name } = $derived(FIGURES[key])}
  <!-- A value that was typed into the file is offered too. -->
  {const values = $derived([...new Set([...usual, current])].sort((a, b) => a - b))}
  <Setting {label} {hint}>
    <SavedSelect
      aria-label={label}
      options={values.map((value) => ({ value, label: name(value) }))}
      value={current}
      onchoose={(value) => host.change({ [key]: value })}
    />
  </Setting>
{/snippet}

<Screen title="Settings">
  <Loaded query={host.settings}>
    {#snippet children({ paused, theme, holdSeconds, expireHours, distrustMinutes, keepDays, maxMegabytes, file })}
      <Section title="General">
        <Rows label="General">
          <Setting
            label="Pause everything"
            hint="Every call from an AI app is refused, and no agent runs, until you resume."
          >
            <Switch
              label="Pause everything"
              on={paused}
              onchange={(on) => host.change({ paused: on }).catch(toastFailure)}
            />
          </Setting>
          <Setting
            label="Start at login"
            hint={desktop.error ??
              (desktop.value?.attached ? 'Salver opens in the tray.' : 'This needs the desktop app.')}
          >
            <Switch
              label="Start at login"
              on={desktop.value?.startAtLogin ?? false}
              disabled={!desktop.value?.attached}
              onchange={(on) => api.setStartAtLogin({ on }).then(desktop.refresh, toastFailure)}
            />
          </Setting>
          <Setting label="Theme">
            <SavedSelect
              aria-label="Theme"
              options={THEMES}
              value={theme}
              onchoose={(value) => host.change({ theme: value })}
            />
          </Setting>
        </Rows>
      </Section>
      <Section title="Approvals and history">
        <Rows label="Approvals and history">
          {@render figure(
            'An app waits for you',
            'Then it is told that the request is pending. Most apps give up after a minute.',
            'holdSeconds',
            holdSeconds,
          )}
          {@render figure('A request expires after', 'An expired request changes nothing.', 'expireHours', expireHours)}
          {@render figure(
            'Outside text counts for',
            'After an app has read mail or a web page, it asks before it reaches anyone that you have not named.',
            'distrustMinutes',
            distrustMinutes,
          )}
          {@render figure(
            'Keep activity',
            'Older calls are deleted. A change that can be undone stays for 90 days at least.',
            'keepDays',
            keepDays,
          )}
          {@render figure(
            'Activity takes up to',
            'Past that, the oldest results of reads go first.',
            'maxMegabytes',
            maxMegabytes,
          )}
        </Rows>
      </Section>
      <RulesSection />
      <AgentSettings />
      <RemindersSection />
      <StorageSection />
      <p class="muted small">
        Salver {host.status.value?.version} at {host.status.value?.url}. These settings are kept in
        <code><Text text={file} /></code>
      </p>
    {/snippet}
  </Loaded>
</Screen>
