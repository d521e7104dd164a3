<script lang="ts">
  import { LOOKS } from './states.ts';

  let { of }: { of: keyof typeof LOOKS } = $props();
  const look = $derived(LOOKS[of]);
</script>

<span role="img" aria-label={look.label} title={look.label} data-tone={look.tone}><look.icon size={14} /></span>

<style>
  span {
    display: flex;
    flex: none;
    color: var(--tone);
  }
</style>
