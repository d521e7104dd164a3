<!-- @component What holds for the whole of Salver, above every screen. -->
<script lang="ts">
  import CirclePause from '@lucide/svelte/icons/circle-pause';
  import Unplug from '@lucide/svelte/icons/unplug';
  import PausedBanner from '../agents/PausedBanner.svelte';
  import Button from '../components/Button.svelte';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import { toastFailure } from '../components/toasts.svelte.ts';
  import { getHost } from './host.ts';
  import { router } from './router.svelte.ts';

  let { online }: { online: boolean } = $props();
  const host = getHost();
</script>

<div class="banners">
  {#if !online}
    <Notice tone="waiting" icon={Unplug}>
      <strong>Salver is not answering.</strong> What you see may be out of date. Trying again…
    </Notice>
  {/if}
  {#if host.status.value?.paused}
    <Notice tone="waiting" icon={CirclePause}>
      <strong>Salver is paused.</strong> Every call is refused until you resume.
      {#snippet actions()}
        <Button onclick={() => host.change({ paused: false }).catch(toastFailure)}>Resume</Button>
      {/snippet}
    </Notice>
  {:else if ['activity', 'overview'].includes(router.screen)}
    <PausedBanner />
  {/if}
  {#each host.status.value?.problems ?? [] as text, index (index)}
    <Notice tone="danger"><Text {text} /></Notice>
  {/each}
</div>

<style>
  .banners {
    flex: none;
    max-height: 30%;
    overflow-y: auto;
  }
  .banners > :global(.notice) {
    padding-inline: var(--space-4) var(--space-6);
    border-width: 0 0 1px;
    border-radius: 0;
  }
</style>
