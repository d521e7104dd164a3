<script lang="ts">
  import { untrack } from 'svelte';
  import { api } from '../../api/client.ts';
  import type { MailFields } from '../../api/types.ts';
  import Button from '../../components/Button.svelte';
  import Disclosure from '../../components/Disclosure.svelte';
  import FormDialog from '../../components/FormDialog.svelte';
  import Option from '../../components/Option.svelte';
  import TextField from '../../components/TextField.svelte';
  import { AccountTest } from './account-test.svelte.ts';
  import Choose from './Choose.svelte';
  import Findings from './Findings.svelte';
  import { MailDraft } from './mail-draft.svelte.ts';
  import { MAIL_PRESETS, OAUTH_ADVICE } from './presets.ts';
  import ServerFields from './ServerFields.svelte';

  const PROVIDERS = [
    { value: undefined, label: 'Another provider' },
    ...MAIL_PRESETS.map((value) => ({ value, label: value.label })),
  ];
  const WAYS = [
    { value: false, label: 'An app password' },
    { value: true, label: 'OAuth, with a client id of my own' },
  ];
  const KEPT = 'Leave it empty to keep the one that is stored.';

  let { held, taken, onclose }: { held?: MailFields; taken: string[]; onclose: () => void } = $props();
  const [draft, test] = [untrack(() => new MailDraft(taken, held)), new AccountTest()];
  const { typed, secrets } = draft;
</script>

{#snippet servers()}
  <ServerFields protocol="IMAP" bind:server={draft.imap} />
  {#if !draft.usesSendgrid}<ServerFields protocol="SMTP" bind:server={draft.smtp} />{/if}
{/snippet}

<FormDialog title="Mail account" action="Save" onsubmit={() => api.post('/mail/accounts', draft.form)} {onclose}>
  <div class="stack" oninput={() => test.clear()}>
    <TextField label="Mail address" required bind:value={typed.address} onchange={() => draft.recognise()} />
    <Choose label="Provider" options={PROVIDERS} bind:value={() => draft.preset, (preset) => draft.choose(preset)} />
    {#if draft.preset?.oauth && draft.preset.advice}
      <Choose
        label="Sign in with"
        options={WAYS}
        bind:value={() => draft.usesOauth, (on) => ([draft.usesOauth, draft.provider] = [on, draft.preset?.oauth])}
      />
    {/if}
    {#if draft.usesOauth}
      <TextField
        label="Client id"
        required
        hint={draft.provider && OAUTH_ADVICE[draft.provider]}
        bind:value={typed.clientId}
      />
      {#if draft.provider !== 'microsoft'}
        <TextField label="Client secret" type="password" hint={held && KEPT} bind:value={secrets.clientSecret} />
      {/if}
    {:else}
      <TextField
        label="Password"
        type="password"
        hint={held ? KEPT : draft.preset?.advice}
        bind:value={secrets.password}
      />
    {/if}
    {#if !draft.preset}{@render servers()}{/if}
    <TextField label="Your name" optional hint="Shown to the people you write to." bind:value={typed.displayName} />
    <Disclosure label="More settings">
      <div class="stack">
        {#if draft.preset}{@render servers()}{/if}
        <TextField
          label="Account name"
          optional
          hint="What AI apps call it."
          placeholder={draft.usualName}
          bind:value={typed.name}
        />
        <TextField label="User name" optional placeholder={typed.address} bind:value={typed.username} />
        <TextField
          label="Folders to copy"
          optional
          hint="With commas between."
          placeholder="Inbox, Sent"
          bind:value={typed.folders}
        />
        <TextField
          label="Certificate file"
          optional
          hint="The path of a .pem file, for a bridge or a server of your own."
          bind:value={typed.caFile}
        />
        <Option
          description="In place of SMTP. The address must be a verified sender there."
          checked={draft.usesSendgrid}
          onchange={({ currentTarget }) => (draft.usesSendgrid = currentTarget.checked)}
        >
          Send through SendGrid
        </Option>
        {#if draft.usesSendgrid}
          <TextField
            label="SendGrid API key"
            type="password"
            hint={held?.usesSendgrid ? KEPT : undefined}
            bind:value={secrets.sendgridKey}
          />
        {/if}
      </div>
    </Disclosure>
  </div>
  {#if draft.usesOauth && !held}
    <p class="muted">Save first, and then sign in through your browser.</p>
  {:else}
    <p><Button busy={test.busy} onclick={() => test.of('mail', draft.form)}>Test</Button></p>
  {/if}
  <Findings {test} />
</FormDialog>
