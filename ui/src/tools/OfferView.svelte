<script lang="ts">
  import type { ServerView } from '../api/types.ts';
  import Badge from '../components/Badge.svelte';
  import Button from '../components/Button.svelte';
  import Notice from '../components/Notice.svelte';
  import Pane from '../components/Pane.svelte';
  import Text from '../components/Text.svelte';
  import type { Offer } from './offers.ts';
  import PolicyChoice from './PolicyChoice.svelte';
  import RunForm from './RunForm.svelte';

  let { server, offer }: { server: ServerView; offer: Offer } = $props();
</script>

<Pane title={offer.title}>
  {#snippet subtitle()}{server.title} · <code><Text text={offer.name} /></code>{/snippet}
  {#snippet aside()}<Badge tone={offer.badge[1]}>{offer.badge[0]}</Badge>{/snippet}
  <p><Text text={offer.description} multiline /></p>
  {#if offer.tool}<PolicyChoice tool={offer.tool} />{/if}
  {#if server.readiness.state === 'notSetUp'}
    <Notice title="{server.title} is not set up">
      {server.readiness.hint}
      {#snippet actions()}<Button href="#/connections">Set it up</Button>{/snippet}
    </Notice>
  {:else if server.readiness.state === 'off'}
    <Notice>{server.title} is switched off, so no app is offered this.</Notice>
  {:else}
    <RunForm fields={offer.fields} action={offer.action} run={offer.run} />
  {/if}
</Pane>
