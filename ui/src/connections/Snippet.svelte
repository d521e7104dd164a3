<!-- @component Text to paste elsewhere. -->
<script lang="ts">
  import Check from '@lucide/svelte/icons/check';
  import Copy from '@lucide/svelte/icons/copy';
  import Button from '../components/Button.svelte';
  import Text from '../components/Text.svelte';

  let { label, text }: { label: string; text: string } = $props();
  let outcome = $state<'Copied' | 'Select the text and copy it yourself'>();

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      outcome = 'Copied';
    } catch {
      outcome = 'Select the text and copy it yourself';
    }
  }
</script>

<figure class="panel" aria-label={label}>
  <figcaption class="row muted small">
    <span class="grow">{label}</span>
    <span role="status">{outcome}</span>
    <Button variant="ghost" icon={outcome === 'Copied' ? Check : Copy} aria-label="Copy: {label}" onclick={copy} />
  </figcaption>
  <pre><Text {text} multiline /></pre>
</figure>

<style>
  figure {
    border-radius: var(--radius);
    background: var(--sunken);
  }
  figcaption {
    padding: var(--space-1) var(--space-1) 0 var(--space-3);
  }
  pre {
    padding: 0 var(--space-3) var(--space-2);
    line-height: 16px;
  }
</style>
