<!-- @component A mail as its recipients will get it, with everyone who gets it. -->
<script lang="ts">
  import type { MailPreview } from '../api/types.ts';
  import Disclosure from '../components/Disclosure.svelte';
  import Facts from '../components/Facts.svelte';
  import Text from '../components/Text.svelte';
  import ExportView from './ExportView.svelte';
  import InertHtml from './InertHtml.svelte';

  let { mail }: { mail: MailPreview } = $props();
  const people = $derived(Object.entries({ From: [mail.from], To: mail.to, Cc: mail.cc, Bcc: mail.bcc }));
</script>

<div class="panel" role="group" aria-label="The mail">
  <div class="head">
    <Facts>
      {#each people.filter(([, all]) => all.length) as [label, all] (label)}
        <dt>{label}</dt>
        <dd>
          {#each all as person, index (index)}<p><Text text={person} /></p>{/each}
        </dd>
      {/each}
      <dt>Subject</dt>
      <dd><strong><Text text={mail.subject} /></strong></dd>
    </Facts>
  </div>
  {#if mail.html === null}
    <div class="part"><Text text={mail.text} multiline /></div>
  {:else}
    <div class="part stack">
      <InertHtml html={mail.html} />
      <Disclosure label="HTML source, with what styles or hides it">
        <pre><Text text={mail.html} multiline /></pre>
      </Disclosure>
    </div>
    <div class="part">
      <p class="muted small">The plain version, which some mail apps show instead</p>
      <Text text={mail.text} multiline />
    </div>
  {/if}
  {#if mail.attachments.length}
    <div class="part stack">
      {#each mail.attachments as file, index (index)}<ExportView {file} />{/each}
    </div>
  {/if}
</div>

<style>
  .head,
  .part {
    padding: var(--space-3) var(--space-4);
    overflow-wrap: anywhere;
  }
  .head {
    background: var(--sunken);
  }
  .part {
    border-top: 1px solid var(--line);
  }
</style>
