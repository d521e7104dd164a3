<!-- @component Why a change asks, beyond its tool's policy: a rule, or outside text that came before it. -->
<script lang="ts">
  import type { Grounds } from '../api/types.ts';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import Time from '../components/Time.svelte';
  import { fullTime } from '../format/time.ts';

  let { grounds }: { grounds: Grounds } = $props();
</script>

{#if grounds.read.length}
  <Notice tone="waiting" title="This comes after text from outside">
    <p>
      Whoever wrote that text may be behind this.
      <Text text={grounds.harm ?? 'Check where it goes, and what it takes along.'} />
    </p>
    <ul aria-label="What it read">
      {#each grounds.read as { what, at, chainId, callId }, index (index)}
        <li>
          <a href="#/activity/{chainId}/{callId ?? ''}"><Text text={what} /></a>
          <span class="muted">· <Time {at} /></span>
        </li>
      {/each}
    </ul>
    {#if grounds.distrustedUntil}
      <p class="muted">This app's other conversations ask too, until {fullTime(grounds.distrustedUntil)}.</p>
    {/if}
  </Notice>
{/if}
{#if grounds.rule}
  <Notice title={grounds.because ?? 'A rule of yours asks for this'}>
    <a href="#/settings"><Text text={grounds.rule.words} /></a>
  </Notice>
{/if}
