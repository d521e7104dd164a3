<script lang="ts">
  import { untrack } from 'svelte';
  import Disclosure from '../../../components/Disclosure.svelte';
  import Option from '../../../components/Option.svelte';
  import TextField from '../../../components/TextField.svelte';
  import AccountDialog from '../../AccountDialog.svelte';
  import type { DialogProps } from '../../accounts.ts';
  import Choose from '../../Choose.svelte';
  import { MailDraft } from './mail-draft.svelte.ts';
  import { MAIL_PRESETS, OAUTH_ADVICE } from '../presets.ts';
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

  let { held, taken = [], ...dialog }: DialogProps<'mail'> = $props();
  const draft = untrack(() => new MailDraft(taken, held?.form.fields));
  const { typed, secrets } = draft;
</script>

{#snippet servers()}
  <ServerFields protocol="IMAP" bind:server={draft.imap} />
  {#if !draft.usesSendgrid}<ServerFields protocol="SMTP" bind:server={draft.smtp} />{/if}
{/snippet}

<AccountDialog
  kind="mail"
  title="Mail account"
  form={() => draft.form}
  untestable={draft.usesOauth && !held ? 'Save first, and then sign in through your browser.' : undefined}
  {...dialog}
>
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
    {#if draft.provider === 'microsoft'}
      <TextField
        label="Tenant"
        optional
        hint="The app’s Directory (tenant) ID, if it is registered for your organisation only."
        bind:value={typed.tenant}
      />
    {:else}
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
        placeholder="All but Trash, Junk and Drafts"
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
          hint={held?.form.fields.usesSendgrid ? KEPT : undefined}
          bind:value={secrets.sendgridKey}
        />
      {/if}
    </div>
  </Disclosure>
</AccountDialog>
