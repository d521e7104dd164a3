<!-- @component The bar over an opened notebook. -->
<script lang="ts">
  import ArrowLeft from '@lucide/svelte/icons/arrow-left';
  import type { Snippet } from 'svelte';
  import Button from '../components/Button.svelte';
  import Text from '../components/Text.svelte';
  import type { Side } from './gallery.ts';

  let { side, name, detail, children }: { side: Side; name: string; detail: string; children: Snippet } = $props();
</script>

<div class="bar row">
  <Button variant="ghost" icon={ArrowLeft} href="#/gallery/{side}" aria-label="Back to the {side}" />
  <h2 class="truncate" title={name}><Text text={name} /></h2>
  <span class="muted small grow truncate" role="status">{detail}</span>
  {@render children()}
</div>
