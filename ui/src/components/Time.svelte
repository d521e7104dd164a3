<!-- @component "5 min ago", kept current, with the full time on hover. `at` is in epoch milliseconds. -->
<script lang="ts">
  import { fullTime, relativeTime } from '../format/time.ts';
  import { now } from './clock.ts';

  let { at }: { at: number } = $props();
</script>

<time datetime={new Date(at).toISOString()} title={fullTime(at)}>{relativeTime(at, now())}</time>

<style>
  time {
    white-space: nowrap;
  }
</style>
