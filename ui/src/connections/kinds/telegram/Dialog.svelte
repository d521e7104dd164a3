<script lang="ts">
  import { untrack } from 'svelte';
  import type { TelegramForm } from '../../../api/types.ts';
  import Disclosure from '../../../components/Disclosure.svelte';
  import Notice from '../../../components/Notice.svelte';
  import Option from '../../../components/Option.svelte';
  import Text from '../../../components/Text.svelte';
  import TextField from '../../../components/TextField.svelte';
  import { getHost } from '../../../shell/host.ts';
  import AccountDialog from '../../AccountDialog.svelte';
  import type { DialogProps } from '../../accounts.ts';
  import Choose from '../../Choose.svelte';

  const CARDS = [
    { value: false, label: 'Refunds only' },
    { value: true, label: 'All cards of the servers that I choose' },
  ];

  let { held: account, ...dialog }: DialogProps<'telegram'> = $props();
  const held = untrack(() => account?.form);
  const host = getHost();
  const typed = $state({
    token: '',
    baseUrl: held?.baseUrl ?? '',
    caFile: held?.caFile ?? '',
    choosesServers: !!held?.servers,
    servers: held?.servers ?? ['order-admin'],
    maxAmount: held?.maxAmount ?? '',
    currency: held?.currency ?? '',
    notifications: held?.notifications ?? false,
  });
  // A chosen server that is gone or not set up is listed too, so that it can be unticked.
  const offered = $derived([...new Set([...host.setUp.map(({ id }) => id), ...(held?.servers ?? [])])]);

  const form = (): TelegramForm => ({
    token: typed.token.trim() || undefined,
    baseUrl: typed.baseUrl.trim() || undefined,
    caFile: typed.caFile.trim() || undefined,
    servers: typed.choosesServers ? typed.servers : undefined,
    maxAmount: typed.maxAmount.trim() || undefined,
    currency: typed.currency.trim() || undefined,
    notifications: typed.notifications,
  });

  function toggle(id: string) {
    typed.servers = typed.servers.includes(id) ? typed.servers.filter((other) => other !== id) : [...typed.servers, id];
  }
</script>

<AccountDialog kind="telegram" title="Telegram bot" width={540} {form} {...dialog}>
  <Notice tone="waiting" title="Cards pass through Telegram">
    Telegram can read them, with customers’ names, addresses and amounts. They are sent, and taps count, only while this
    computer is awake and Salver runs.
  </Notice>
  <TextField
    label="Bot token"
    type="password"
    required={!held}
    hint={held
      ? 'Leave it empty to keep the one that is stored.'
      : 'In Telegram, send /newbot to @BotFather, and paste the token from its answer. Use the bot for nothing else.'}
    bind:value={typed.token}
  />
  <Choose label="Cards to send" options={CARDS} bind:value={typed.choosesServers} />
  {#if typed.choosesServers}
    <fieldset aria-label="Servers whose cards are sent">
      {#each offered as id (id)}
        {const server = $derived(host.servers.value?.find((each) => each.id === id))}
        <Option
          description={server?.description ?? 'There is no such server.'}
          checked={typed.servers.includes(id)}
          onchange={() => toggle(id)}
        >
          <Text text={server?.title ?? id} />
        </Option>
      {/each}
    </fieldset>
  {/if}
  <div class="limit">
    <TextField
      label="Refunds up to"
      optional
      inputmode="decimal"
      hint="A larger one waits in the Inbox alone."
      bind:value={typed.maxAmount}
    />
    <TextField
      label="Only in the currency"
      optional={!typed.maxAmount.trim()}
      placeholder="Such as USD"
      hint="A limit is for one currency. Refunds in others wait in the Inbox alone."
      bind:value={typed.currency}
    />
  </div>
  <Option
    description="Those of AI apps and agents, to everyone who is paired."
    checked={typed.notifications}
    onchange={() => (typed.notifications = !typed.notifications)}
  >
    Send notifications and reminders too
  </Option>
  <Disclosure label="More settings">
    <div class="stack">
      <TextField label="Bot API server" optional hint="The address of one of your own." bind:value={typed.baseUrl} />
      <TextField
        label="Certificate file"
        optional
        hint="The path of a .pem file, for a server of your own."
        bind:value={typed.caFile}
      />
    </div>
  </Disclosure>
</AccountDialog>

<style>
  .limit {
    display: grid;
    grid-template-columns: 1fr 1fr;
    align-items: start;
    gap: var(--space-3);
  }
</style>
