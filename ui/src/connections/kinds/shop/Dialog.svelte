<script lang="ts">
  import { untrack, type Component } from 'svelte';
  import type { ShopForm, ShopKind } from '../../../api/types.ts';
  import Disclosure from '../../../components/Disclosure.svelte';
  import TextField from '../../../components/TextField.svelte';
  import AccountDialog from '../../AccountDialog.svelte';
  import type { DialogProps } from '../../accounts.ts';
  import Choose from '../../Choose.svelte';

  /** A shop's fields, under the names that its own pages give them. */
  interface Shop {
    name: string;
    address?: { label: string; hint: string };
    id?: string;
    key: string;
  }

  const SHOPS: Record<ShopKind, Shop> = {
    shopify: {
      name: 'Shopify',
      address: { label: 'Store address', hint: 'Such as your-store.myshopify.com' },
      id: 'Client ID',
      key: 'Client secret',
    },
    stripe: { name: 'Stripe', key: 'Restricted key' },
    woocommerce: {
      name: 'WooCommerce',
      address: { label: 'Site address', hint: 'Such as https://shop.example.com' },
      id: 'Consumer key',
      key: 'Consumer secret',
    },
  };
  const STEPS = import.meta.glob<Component>('./*Steps.svelte', { eager: true, import: 'default' });
  const KINDS = Object.entries(SHOPS).map(([value, { name }]) => ({ value: value as ShopKind, label: name }));

  let { held: account, onsaved, onclose }: DialogProps<'shop'> = $props();
  const held = untrack(() => account?.form);

  /** Each kind starts afresh, so that a key that was typed for one shop never goes to another. */
  function start(kind: ShopKind) {
    const same = held?.kind === kind ? held : undefined;
    return { kind, url: same?.url ?? '', id: same?.id ?? '', key: '' };
  }

  let typed = $state(start(held?.kind ?? 'shopify'));
  const shop = $derived(SHOPS[typed.kind]);
  const Steps = $derived(STEPS[`./${shop.name}Steps.svelte`]);
  const isHeld = $derived(held?.kind === typed.kind);

  const form = (): ShopForm => ({
    kind: typed.kind,
    url: typed.url,
    id: typed.id.trim() || undefined,
    key: typed.key.trim() || undefined,
  });

  function choose(kind: ShopKind) {
    if (kind !== typed.kind) typed = start(kind);
  }
</script>

<AccountDialog kind="shop" title={held ? 'Your shop' : 'Connect a shop'} width={820} {form} {onsaved} {onclose}>
  <div class="columns">
    <div class="stack">
      <Choose label="Shop" options={KINDS} bind:value={() => typed.kind, choose} />
      {#if shop.address}<TextField {...shop.address} required bind:value={typed.url} />{/if}
      {#if shop.id}<TextField label={shop.id} bind:value={typed.id} />{/if}
      <TextField
        label={shop.key}
        type="password"
        required={!isHeld}
        hint={isHeld
          ? 'Leave it empty to keep the one that is stored.'
          : `It is sent to ${shop.name} only. No AI app sees it.`}
        bind:value={typed.key}
      />
      {#if !shop.address}
        <Disclosure label="More settings">
          <TextField label="Address" optional hint="Leave it empty for {shop.name} itself." bind:value={typed.url} />
        </Disclosure>
      {/if}
    </div>
    <section class="panel steps" aria-label="Steps in {shop.name}">
      <h3>In {shop.name}</h3>
      <Steps />
    </section>
  </div>
  {#if !held}
    <p class="muted small">The shop's orders take the place of any imported ones, which come back if you remove it.</p>
  {/if}
</AccountDialog>

<style>
  .columns {
    display: grid;
    grid-template-columns: minmax(0, 2fr) minmax(0, 3fr);
    gap: var(--space-5);
    align-items: start;
  }
  .steps {
    padding: var(--space-3) var(--space-4);
    background: var(--sunken);
    font-size: var(--size-small);
    line-height: 18px;
  }
  .steps :global(ol) {
    padding-left: var(--space-5);
    list-style: decimal;
  }
  .steps :global(li) {
    margin-top: var(--space-1);
  }
  .steps :global(b) {
    font-weight: 600;
  }
</style>
